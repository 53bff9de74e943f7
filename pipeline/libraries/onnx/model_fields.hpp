// Protobuf's encoding, read strictly: a field that another parser might read differently is an
// error.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

#include "base/error.hpp"

namespace fovea::ort {

class MalformedMessage : public Error {
 public:
  MalformedMessage() : Error("it is damaged or cut off; copy or export it again") {}
};

struct Field {
  static constexpr int kTypeBits = 3;
  enum Type : std::uint8_t { varint = 0, fixed64 = 1, sized = 2, fixed32 = 5 };

  std::uint32_t number = 0;
  Type type = varint;
  std::uint64_t value = 0;    // Of a varint.
  std::string_view contents;  // Of a sized field.
  std::string_view encoded;   // All of it, with its tag.
};

constexpr int kVarintBits = 7;
constexpr unsigned kVarintContinues = 1U << kVarintBits;

// These three take something off the front of `message`, or throw MalformedMessage.
inline std::string_view take_bytes(std::string_view& message, std::uint64_t count) {
  if (count > message.size()) throw MalformedMessage();
  const std::string_view bytes = message.substr(0, count);
  message.remove_prefix(count);
  return bytes;
}

inline std::uint64_t take_varint(std::string_view& message) {
  std::uint64_t value = 0;
  for (int shift = 0; shift < std::numeric_limits<std::uint64_t>::digits; shift += kVarintBits) {
    const std::uint64_t byte = static_cast<unsigned char>(take_bytes(message, 1).front());
    value |= (byte % kVarintContinues) << shift;
    if (byte < kVarintContinues) return value;
  }
  throw MalformedMessage();
}

inline Field take_field_of(std::string_view& message) {
  const std::string_view start = message;
  const std::uint64_t tag = take_varint(message);
  if (tag > std::numeric_limits<std::uint32_t>::max()) throw MalformedMessage();
  Field field{static_cast<std::uint32_t>(tag >> Field::kTypeBits),
              static_cast<Field::Type>(tag % (1U << Field::kTypeBits))};
  if (field.number == 0) throw MalformedMessage();
  if (field.type == Field::varint) {
    field.value = take_varint(message);
  } else if (field.type == Field::sized) {
    field.contents = take_bytes(message, take_varint(message));
  } else if (field.type == Field::fixed32 || field.type == Field::fixed64) {
    take_bytes(message, field.type == Field::fixed32 ? sizeof(float) : sizeof(double));
  } else {
    throw MalformedMessage();
  }
  field.encoded = start.substr(0, start.size() - message.size());
  return field;
}

// Appends the tag and the length that begin a sized field.
inline void begin_sized_field(std::string& message, std::uint32_t number, std::uint64_t bytes) {
  for (std::uint64_t value : {std::uint64_t{number} << Field::kTypeBits | Field::sized, bytes}) {
    for (; value >= kVarintContinues; value >>= kVarintBits) {
      message += static_cast<char>(value | kVarintContinues);
    }
    message += static_cast<char>(value);
  }
}

}  // namespace fovea::ort
