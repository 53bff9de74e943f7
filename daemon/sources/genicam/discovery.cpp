#include "daemon/sources/genicam/discovery.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <mutex>

#include "base/file_descriptor.hpp"
#include "base/text.hpp"

namespace fovea::genicam {
namespace {

constexpr const char* kNoBroadcastVariable = "FOVEA_NO_BROADCAST";
constexpr std::uint16_t kControlPort = 3956;
constexpr int kAnswerTimeoutMs = 500;

struct FoundCamera {
  ArvInterface* transport = nullptr;
  std::string id;
  std::string serial;
  std::string address;  // Empty on USB.
  std::string title;

  std::string description() const {
    return public_text(fmt::format("genicam:{}  {}", serial, title));
  }
};

// Aravis keeps one list of cameras for each transport.
std::mutex& discovery_mutex() {
  static std::mutex mutex;
  return mutex;
}

bool may_broadcast() {
  const char* value = std::getenv(kNoBroadcastVariable);
  return value == nullptr || *value == '\0';
}

void discover(ArvInterface* transport, std::vector<FoundCamera>& found) {
  const bool is_usb = transport == arv().uv_interface_get_instance();
  if (!is_usb && !may_broadcast()) return;
  arv().interface_update_device_list(transport);
  for (unsigned index = 0; index < arv().interface_get_n_devices(transport); ++index) {
    const auto field = [&](const char* (*get)(ArvInterface*, unsigned)) {
      const char* text = get(transport, index);
      return std::string(text != nullptr ? text : "");
    };
    const std::string serial = field(arv().interface_get_device_serial_nbr);
    const std::string address = is_usb ? "" : field(arv().interface_get_device_address);
    const std::string place = is_usb ? "USB3 Vision" : "GigE Vision at " + address;
    found.push_back({transport, field(arv().interface_get_device_id), serial, address,
                     fmt::format("{} {}, {}", field(arv().interface_get_device_vendor),
                                 field(arv().interface_get_device_model), place)});
  }
}

std::vector<FoundCamera> discover_all() {
  const std::scoped_lock lock(discovery_mutex());
  std::vector<FoundCamera> found;
  discover(arv().uv_interface_get_instance(), found);
  discover(arv().gv_interface_get_instance(), found);
  std::ranges::sort(found, {}, &FoundCamera::description);
  return found;
}

[[noreturn]] void refuse_choice(const std::string& serial, const std::vector<FoundCamera>& found) {
  if (found.empty() && !may_broadcast()) {
    throw Error("no USB3 Vision camera was found, and {} is set; give a GigE camera's address",
                kNoBroadcastVariable);
  }
  if (found.empty()) {
    throw Error(
        "no GenICam camera was found; check its subnet and the firewall, or for USB the "
        "udev rules");
  }
  std::vector<std::string> names;
  names.reserve(found.size());
  for (const FoundCamera& camera : found) names.push_back(camera.description());
  std::ranges::sort(names);
  if (serial.empty())
    throw Error("there are several cameras; name one: {}", fmt::join(names, "; "));
  throw Error("no camera has the serial number {}. Found: {}", serial, fmt::join(names, "; "));
}

Object<ArvDevice> open_by_serial(const std::string& serial) {
  const std::scoped_lock lock(discovery_mutex());
  const auto is_named = [&](const FoundCamera& camera) {
    return !serial.empty() && lower_case(camera.serial) == lower_case(serial);
  };
  std::vector<FoundCamera> found;
  discover(arv().uv_interface_get_instance(), found);
  if (std::ranges::none_of(found, is_named)) discover(arv().gv_interface_get_instance(), found);

  const bool is_only = serial.empty() && found.size() == 1;
  const auto chosen = is_only ? found.begin() : std::ranges::find_if(found, is_named);
  if (chosen == found.end()) refuse_choice(serial, found);
  Object<ArvDevice> device(
      checked(arv().interface_open_device, chosen->transport, chosen->id.c_str()));
  if (!device) throw Error("cannot open {}", chosen->description());
  return device;
}

// The address of ours at which a camera answers. Aravis would broadcast for a camera that does not
// answer, and it takes several seconds to give up.
in_addr local_address_for(in_addr camera, const std::string& name) {
  // A GVCP command that reads register 0, the camera's version.
  constexpr std::array<std::uint8_t, 12> kReadVersion{0x42, 0x01, 0x00, 0x80, 0x00, 0x04,
                                                      0x00, 0x01, 0x00, 0x00, 0x00, 0x00};
  const FileDescriptor probe(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(kControlPort), .sin_addr = camera};
  socklen_t size = sizeof address;
  if (connect(probe.get(), reinterpret_cast<sockaddr*>(&address), size) != 0 ||
      getsockname(probe.get(), reinterpret_cast<sockaddr*>(&address), &size) != 0 ||
      send(probe.get(), kReadVersion.data(), kReadVersion.size(), 0) < 0) {
    throw Error("cannot reach {}: {}", name, errno_text());
  }
  pollfd answer{.fd = probe.get(), .events = POLLIN};
  if (poll(&answer, 1, kAnswerTimeoutMs) != 1 || answer.revents != POLLIN) {
    throw Error("no camera answers at {}; check its power, its cable and its address", name);
  }
  return address.sin_addr;
}

Object<GInetAddress> to_glib(const in_addr& address) {
  return Object<GInetAddress>(arv().inet_address_new_from_bytes(
      reinterpret_cast<const guint8*>(&address), G_SOCKET_FAMILY_IPV4));
}

}  // namespace

Object<ArvDevice> open_device(const std::string& name) {
  in_addr address{};
  if (inet_pton(AF_INET, name.c_str(), &address) != 1) return open_by_serial(name);
  const Object<GInetAddress> remote = to_glib(address);
  const Object<GInetAddress> local = to_glib(local_address_for(address, name));
  return Object<ArvDevice>(checked(arv().gv_device_new, local.get(), remote.get()));
}

std::vector<std::string> describe_cameras() try {
  const std::vector<FoundCamera> found = discover_all();
  std::vector<std::string> lines;
  lines.reserve(found.size());
  for (const FoundCamera& camera : found) lines.push_back(camera.description());
  return lines;
} catch (const Error& error) {
  return {error.what()};
}

CameraSearch search_cameras(const SourceRefusal& refusal_of) try {
  const std::string only_camera = "genicam:";
  if (const std::string refusal = refusal_of(only_camera); !refusal.empty()) {
    return {.notes = {"there was no search for GenICam cameras, since " + refusal}};
  }
  CameraSearch search;
  const std::vector<FoundCamera> found = discover_all();
  for (const FoundCamera& camera : found) {
    std::vector<std::string> sources;
    for (const std::string& name : {camera.serial, camera.address}) {
      if (!name.empty()) sources.push_back(only_camera + name);
    }
    if (found.size() == 1) sources.push_back(only_camera);
    if (!sources.empty()) search.cameras.push_back({camera.title, std::move(sources)});
  }
  if (!may_broadcast()) {
    search.notes.push_back(
        fmt::format("there was no search for GigE cameras, since {} is set; give a camera's "
                    "address, as in genicam:192.0.2.10",
                    kNoBroadcastVariable));
  }
  return search;
} catch (const Error& error) {
  return {.notes = {error.what()}};
}

}  // namespace fovea::genicam
