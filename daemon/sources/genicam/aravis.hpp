// Aravis 0.8 and the GLib beneath it, loaded at run time. Any thread may call these.
#pragma once

#include <arv.h>

#include <memory>
#include <type_traits>

#include "base/error.hpp"

// Each becomes a member of Aravis, without its prefix.
#define FOVEA_ARAVIS_FUNCTIONS(X)                       \
  X(arv_, buffer_get_data)                              \
  X(arv_, buffer_get_frame_id)                          \
  X(arv_, buffer_get_image_height)                      \
  X(arv_, buffer_get_image_padding)                     \
  X(arv_, buffer_get_image_pixel_format)                \
  X(arv_, buffer_get_image_width)                       \
  X(arv_, buffer_get_payload_type)                      \
  X(arv_, buffer_get_status)                            \
  X(arv_, buffer_get_system_timestamp)                  \
  X(arv_, buffer_get_timestamp)                         \
  X(arv_, buffer_new)                                   \
  X(arv_, camera_create_stream)                         \
  X(arv_, camera_dup_available_enumerations_as_strings) \
  X(arv_, camera_execute_command)                       \
  X(arv_, camera_get_boolean)                           \
  X(arv_, camera_get_exposure_time)                     \
  X(arv_, camera_get_exposure_time_bounds)              \
  X(arv_, camera_get_float)                             \
  X(arv_, camera_get_float_bounds)                      \
  X(arv_, camera_get_frame_rate)                        \
  X(arv_, camera_get_frame_rate_bounds)                 \
  X(arv_, camera_get_gain)                              \
  X(arv_, camera_get_gain_bounds)                       \
  X(arv_, camera_get_integer)                           \
  X(arv_, camera_get_integer_bounds)                    \
  X(arv_, camera_get_integer_increment)                 \
  X(arv_, camera_get_model_name)                        \
  X(arv_, camera_get_payload)                           \
  X(arv_, camera_get_string)                            \
  X(arv_, camera_get_vendor_name)                       \
  X(arv_, camera_is_feature_available)                  \
  X(arv_, camera_new_with_device)                       \
  X(arv_, camera_set_boolean)                           \
  X(arv_, camera_set_exposure_time)                     \
  X(arv_, camera_set_float)                             \
  X(arv_, camera_set_frame_rate)                        \
  X(arv_, camera_set_gain)                              \
  X(arv_, camera_set_integer)                           \
  X(arv_, camera_set_string)                            \
  X(arv_, camera_set_trigger)                           \
  X(arv_, camera_start_acquisition)                     \
  X(arv_, camera_stop_acquisition)                      \
  X(arv_, device_get_feature)                           \
  X(arv_, device_read_register)                         \
  X(arv_, gc_boolean_get_type)                          \
  X(arv_, gc_category_get_features)                     \
  X(arv_, gc_category_get_type)                         \
  X(arv_, gc_command_get_type)                          \
  X(arv_, gc_enumeration_get_type)                      \
  X(arv_, gc_feature_node_get_actual_access_mode)       \
  X(arv_, gc_feature_node_is_locked)                    \
  X(arv_, gc_float_get_type)                            \
  X(arv_, gc_integer_get_type)                          \
  X(arv_, gv_device_get_timestamp_tick_frequency)       \
  X(arv_, gv_device_get_type)                           \
  X(arv_, gv_device_is_controller)                      \
  X(arv_, gv_device_new)                                \
  X(arv_, gv_device_set_stream_options)                 \
  X(arv_, gv_interface_get_instance)                    \
  X(arv_, interface_get_device_address)                 \
  X(arv_, interface_get_device_id)                      \
  X(arv_, interface_get_device_model)                   \
  X(arv_, interface_get_device_serial_nbr)              \
  X(arv_, interface_get_device_vendor)                  \
  X(arv_, interface_get_n_devices)                      \
  X(arv_, interface_open_device)                        \
  X(arv_, interface_update_device_list)                 \
  X(arv_, stream_push_buffer)                           \
  X(arv_, stream_set_emit_signals)                      \
  X(arv_, stream_try_pop_buffer)                        \
  X(arv_, uv_device_set_usb_mode)                       \
  X(arv_, uv_interface_get_instance)                    \
  X(g_, error_free)                                     \
  X(g_, free)                                           \
  X(g_, inet_address_new_from_bytes)                    \
  X(g_, object_ref)                                     \
  X(g_, object_set)                                     \
  X(g_, object_unref)                                   \
  X(g_, signal_connect_data)                            \
  X(g_, type_check_instance_is_a)

namespace fovea::genicam {

struct Aravis {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member.
#define FOVEA_DECLARE(prefix, name) decltype(&::prefix##name) name = nullptr;
  FOVEA_ARAVIS_FUNCTIONS(FOVEA_DECLARE)
#undef FOVEA_DECLARE
};

// Throws Error, which says what to install.
const Aravis& arv();

struct Unref {
  void operator()(void* object) const { arv().object_unref(object); }
};
// One reference to a GObject.
template <typename Type>
using Object = std::unique_ptr<Type, Unref>;

// Null unless `object` is of the type that `get_type` gives.
template <typename Type>
Type* cast(void* object, GType (*get_type)()) {
  const bool is_of_type =
      arv().type_check_instance_is_a(static_cast<GTypeInstance*>(object), get_type()) != 0;
  return is_of_type ? static_cast<Type*>(object) : nullptr;
}

// Frees an error, if there is one, and throws Error with its message.
void throw_if_set(GError* error);

// Calls a function whose last parameter is a GError, and throws that as an Error.
template <typename Result, typename... Params, typename... Args>
Result checked(Result (*function)(Params...), Args... args) {
  GError* error = nullptr;
  if constexpr (std::is_void_v<Result>) {
    function(args..., &error);
    throw_if_set(error);
  } else {
    Result result = function(args..., &error);
    throw_if_set(error);
    return result;
  }
}

}  // namespace fovea::genicam
