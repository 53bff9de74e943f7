// What a daemon and a local program say to each other about shared frames, and the calls that carry
// it. Programs include shm.hpp. The session is described in docs/reference/shared-memory.md.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

namespace fovea::shm {

// Numbered as in fovea/v1/image.proto.
enum class Format : std::uint32_t {
  gray8 = 1,
  gray16,
  float32,
  rgb8,
  bgr8,
  rgba8,
  bgra8,
  yuyv,
  uyvy,
  nv12,
  i420,
  bayer_rggb8,
  bayer_bggr8,
  bayer_grbg8,
  bayer_gbrg8,
  rgb16,
  rgb_float32,
  bayer_rggb16,
  bayer_bggr16,
  bayer_grbg16,
  bayer_gbrg16,
};
enum class Matrix : std::uint32_t { bt601, bt709 };
enum class Range : std::uint32_t { limited, full };

struct Shape {
  Format format = Format::gray8;
  std::uint32_t width = 0;
  std::uint32_t height = 0;
  Matrix matrix = Matrix::bt601;  // For YUV formats, like the next.
  Range range = Range::limited;
};

struct FrameFacts {
  std::uint64_t frame_id = 0;
  // Since the Unix epoch, unless a writer gave the capture time on a clock of its own.
  std::int64_t capture_time_ns = 0;
  std::int64_t ready_time_ns = 0;
  std::int64_t publish_time_ns = 0;
  std::uint64_t revision = 0;
  std::uint64_t missed = 0;           // Frames that this reader has missed so far.
  std::array<double, 9> transform{};  // Row-major, from this image's pixels to the source's.
};

namespace wire {

constexpr std::uint32_t kMagic = 0x31535646;  // "FVS1"
constexpr std::size_t kMaxTailBytes = std::size_t{128} * 1024;

enum class Kind : std::uint32_t {
  open_writer = 1,
  open_reader,
  welcome,
  refusal,
  acquire,
  slot,
  commit,
  next,
  frame,
  release,
  end,
  filling,
};

// In `open_reader`.
constexpr std::uint32_t kWithResult = 1;
constexpr std::uint32_t kOnDevice = 2;
// In `slot` and `frame`: no slot that came earlier is named again without its descriptor.
constexpr std::uint32_t kForgetSlots = 4;
// In `frame`.
constexpr std::uint32_t kResultTooLarge = 8;
constexpr std::uint32_t kHasLens = 16;

// One packet is this and a tail of bytes. Fields that its kind has no use for are ignored.
struct Message {
  Kind kind{};
  std::uint32_t magic = kMagic;
  std::uint32_t flags = 0;
  std::uint32_t hold = 0;
  std::uint32_t backlog = 0;
  Shape shape;
  std::uint64_t slot = 0;
  std::uint64_t slot_bytes = 0;            // How much of its descriptor to map.
  std::array<std::uint64_t, 3> offsets{};  // Of each plane within that.
  std::array<std::uint64_t, 3> strides{};  // 0 for a plane that the format lacks.
  FrameFacts facts;
};
static_assert(sizeof(Message) == 224);

// Owns a file descriptor; -1 is none.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

// `action` is bind or connect. On failure it returns false, and errno tells why.
inline bool attach(int socket, const std::string& path, decltype(&::connect) action) {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  if (path.size() >= sizeof address.sun_path) {
    errno = ENAMETOOLONG;
    return false;
  }
  path.copy(address.sun_path, path.size());
  return action(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

// Room for one descriptor beside a packet.
struct alignas(cmsghdr) Enclosure {
  std::array<char, CMSG_SPACE(sizeof(int))> bytes{};

  void add_to(msghdr& packet) {
    packet.msg_control = bytes.data();
    packet.msg_controllen = bytes.size();
  }
};

// Never waits. False if the other side has gone, or has left too much unread.
inline bool send(int socket, const Message& message, std::string_view tail = {},
                 int descriptor = -1) {
  std::array<iovec, 2> parts{{{const_cast<Message*>(&message), sizeof message},
                              {const_cast<char*>(tail.data()), tail.size()}}};
  msghdr packet{};
  packet.msg_iov = parts.data();
  packet.msg_iovlen = parts.size();
  Enclosure enclosure;
  if (descriptor >= 0) {
    enclosure.add_to(packet);
    cmsghdr* rights = CMSG_FIRSTHDR(&packet);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    rights->cmsg_len = CMSG_LEN(sizeof descriptor);
    std::memcpy(CMSG_DATA(rights), &descriptor, sizeof descriptor);
  }
  return sendmsg(socket, &packet, MSG_DONTWAIT | MSG_NOSIGNAL) >= 0;
}

enum class Arrival : std::uint8_t { packet, nothing, closed, garbage };

struct Packet {
  Arrival arrival = Arrival::nothing;
  Message message;
  std::string_view tail;
  Descriptor descriptor;
};

// Never waits. The tail goes into `room`, whose size limits it. Descriptors that are not expected
// are closed by the kernel.
inline Packet receive(int socket, std::string& room, bool expects_descriptor) {
  Packet got;
  std::array<iovec, 2> parts{{{&got.message, sizeof got.message}, {room.data(), room.size()}}};
  msghdr packet{};
  packet.msg_iov = parts.data();
  packet.msg_iovlen = parts.size();
  Enclosure enclosure;
  if (expects_descriptor) enclosure.add_to(packet);
  const ssize_t bytes = recvmsg(socket, &packet, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
  // A reset is reported ahead of the last packets, which can still be read.
  if (bytes < 0 && (errno == EAGAIN || errno == EINTR || errno == ECONNRESET)) return got;
  got.arrival = Arrival::closed;
  if (bytes <= 0) return got;
  if (cmsghdr* rights = CMSG_FIRSTHDR(&packet); rights && rights->cmsg_type == SCM_RIGHTS) {
    int number = -1;
    std::memcpy(&number, CMSG_DATA(rights), sizeof number);
    got.descriptor = Descriptor(number);
  }
  const auto size = static_cast<std::size_t>(bytes);
  const bool is_whole = size >= sizeof(Message) && (packet.msg_flags & MSG_TRUNC) == 0;
  got.arrival = is_whole && got.message.magic == kMagic ? Arrival::packet : Arrival::garbage;
  if (is_whole) got.tail = {room.data(), size - sizeof(Message)};
  return got;
}

}  // namespace wire
}  // namespace fovea::shm
