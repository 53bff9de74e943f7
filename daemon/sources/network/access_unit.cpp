#include "daemon/sources/network/access_unit.hpp"

#include "daemon/sources/network/rtp_packet.hpp"

namespace fovea::network {
namespace {

constexpr unsigned kH264TypeBits = 0x1f;
constexpr unsigned kH264Slice = 1;
constexpr unsigned kH264Idr = 5;
constexpr unsigned kH264Supplement = 6;
constexpr unsigned kH264Aggregate = 24;
constexpr unsigned kH264Fragment = 28;
constexpr unsigned kRecoveryPoint = 6;  // A kind of supplement.

constexpr unsigned kH265TypeBits = 0x3f;  // One bit up in the first byte.
constexpr unsigned kH265FirstEntry = 16;
constexpr unsigned kH265LastEntry = 21;
constexpr unsigned kH265Aggregate = 48;
constexpr unsigned kH265Fragment = 49;

constexpr unsigned kFirstFragment = 0x80;
constexpr unsigned kLastFragment = 0x40;
// In both codecs, the first bit of a picture's first slice is set.
constexpr unsigned kFirstSlice = 0x80;
constexpr std::size_t kSizeBytes = 2;

// After that bit comes the slice's type in Exp-Golomb code: 2 or 7 if it needs no other picture.
bool begins_intra_picture(unsigned first_byte) {
  return first_byte >> 4 == 0b1'011 || first_byte == 0b1'0001000;
}

}  // namespace

void AccessUnit::clear() {
  picture_.bytes.clear();
  picture_.is_key = false;
  has_slice_ = lacks_start_ = is_damaged_ = is_in_fragments_ = false;
}

unsigned AccessUnit::type_of(std::string_view header) const {
  const unsigned first = big_endian(header, 0, 1);
  return codec_ == VideoCodec::h264 ? first & kH264TypeBits : first >> 1 & kH265TypeBits;
}

void AccessUnit::add(std::string_view payload) {
  if (payload.size() <= header_bytes()) return;
  const bool is_h264 = codec_ == VideoCodec::h264;
  const unsigned type = type_of(payload);
  const unsigned aggregate = is_h264 ? kH264Aggregate : kH265Aggregate;
  if (type == (is_h264 ? kH264Fragment : kH265Fragment)) return add_fragment(payload);
  if (type == aggregate) return add_aggregate(payload.substr(header_bytes()));
  if (type < aggregate)
    begin_unit(payload.substr(0, header_bytes()), payload.substr(header_bytes()));
}

void AccessUnit::add_aggregate(std::string_view units) {
  while (units.size() > kSizeBytes) {
    const std::size_t size = big_endian(units, 0, kSizeBytes);
    if (size > units.size() - kSizeBytes) return mark_damaged();
    const std::string_view unit = units.substr(kSizeBytes, size);
    if (size > header_bytes())
      begin_unit(unit.substr(0, header_bytes()), unit.substr(header_bytes()));
    units.remove_prefix(kSizeBytes + size);
  }
}

void AccessUnit::add_fragment(std::string_view payload) {
  const unsigned flags = big_endian(payload, header_bytes(), 1);
  const std::string_view body = payload.substr(header_bytes() + 1);
  if ((flags & kFirstFragment) != 0) {
    // The unit's own header is the packet's, with the type that stands beside the flags.
    std::string header(payload.substr(0, header_bytes()));
    const unsigned first = big_endian(header, 0, 1);
    header[0] =
        static_cast<char>(codec_ == VideoCodec::h264
                              ? (first & ~kH264TypeBits) | (flags & kH264TypeBits)
                              : (first & ~(kH265TypeBits << 1)) | (flags & kH265TypeBits) << 1);
    begin_unit(header, body);
  } else {
    if (!is_in_fragments_) mark_damaged();
    picture_.append(body);
  }
  is_in_fragments_ = (flags & kLastFragment) == 0;
}

void AccessUnit::begin_unit(std::string_view header, std::string_view body) {
  if (std::exchange(is_in_fragments_, false)) mark_damaged();
  picture_.append(kStartCode);
  picture_.append(header);
  picture_.append(body);
  note_unit(header, body);
  // Some cameras send a key frame and its parameters as one unit, with start codes inside.
  const std::string_view inner_code = kStartCode.substr(1);
  while (!has_slice_ && body.find(inner_code) != std::string_view::npos) {
    body.remove_prefix(body.find(inner_code) + inner_code.size());
    if (body.size() > header_bytes()) note_unit(body, body.substr(header_bytes()));
  }
}

void AccessUnit::note_unit(std::string_view header, std::string_view body) {
  const unsigned type = type_of(header);
  const unsigned first_byte = big_endian(body, 0, 1);
  const bool is_h264 = codec_ == VideoCodec::h264;
  picture_.is_key |= is_h264 ? type == kH264Idr ||
                                   (type == kH264Slice && begins_intra_picture(first_byte)) ||
                                   (type == kH264Supplement && first_byte == kRecoveryPoint)
                             : type >= kH265FirstEntry && type <= kH265LastEntry;
  const bool is_slice = is_h264 ? type >= kH264Slice && type <= kH264Idr : type <= kH265LastEntry;
  if (!is_slice || std::exchange(has_slice_, true)) return;
  lacks_start_ = (first_byte & kFirstSlice) == 0;
  is_damaged_ |= lacks_start_;
}

}  // namespace fovea::network
