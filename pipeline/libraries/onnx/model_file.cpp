#include "pipeline/libraries/onnx/model_file.hpp"

#include <sys/uio.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string_view>
#include <system_error>
#include <utility>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/text.hpp"
#include "pipeline/libraries/onnx/model_fields.hpp"
#include "pipeline/memory_budget.hpp"

namespace fovea::ort {
namespace {

namespace fs = std::filesystem;

// The messages of onnx.proto in which a tensor may lie, and the fields that lead there.
enum class Message : std::uint8_t {
  model,
  training,
  function,
  graph,
  node,
  attribute,
  sparse,
  tensor
};

struct Nesting {
  Message outer;
  std::uint32_t field;
  Message inner;
};

constexpr std::uint32_t kGraphField = 7;
constexpr std::uint32_t kOperatorSetField = 8;

constexpr std::array<Nesting, 19> kNestings{{
    {Message::model, kGraphField, Message::graph}, {Message::model, 20, Message::training},
    {Message::model, 25, Message::function},       {Message::training, 1, Message::graph},
    {Message::training, 2, Message::graph},        {Message::function, 7, Message::node},
    {Message::function, 11, Message::attribute},   {Message::graph, 1, Message::node},
    {Message::graph, 5, Message::tensor},          {Message::graph, 15, Message::sparse},
    {Message::node, 5, Message::attribute},        {Message::attribute, 5, Message::tensor},
    {Message::attribute, 6, Message::graph},       {Message::attribute, 10, Message::tensor},
    {Message::attribute, 11, Message::graph},      {Message::attribute, 22, Message::sparse},
    {Message::attribute, 23, Message::sparse},     {Message::sparse, 1, Message::tensor},
    {Message::sparse, 2, Message::tensor},
}};
constexpr int kMaxDepth = 100;  // Protobuf's own limit.

// Of a tensor.
constexpr std::uint32_t kShapeField = 1;
constexpr std::uint32_t kElementTypeField = 2;
constexpr std::uint32_t kRawDataField = 9;
constexpr std::uint32_t kExternalDataField = 13;
constexpr std::uint32_t kDataLocationField = 14;
constexpr std::array kBitsByElementType{0,  32,  8,  8, 16, 16, 32, 64, 0, 8, 16, 64, 32, 64,
                                        64, 128, 16, 8, 8,  8,  8,  4,  4, 4, 8,  2,  2};

constexpr std::string_view kLfsPointerStart = "version https://git-lfs";
constexpr std::string_view kLfsPointerAdvice = "is a Git LFS pointer; fetch it with 'git lfs pull'";

struct ExternalData {
  std::map<std::string_view, std::string_view> entries;
  double elements = 1;
  int element_bits = 0;

  void read(const Field& field) {
    if (field.number == kExternalDataField) read_entry(field.contents);
    if (field.number == kElementTypeField && field.value < kBitsByElementType.size()) {
      element_bits = kBitsByElementType[field.value];
    }
    if (field.number != kShapeField) return;
    if (field.type == Field::varint) elements *= static_cast<double>(field.value);
    for (std::string_view sizes = field.contents; !sizes.empty();) {
      elements *= static_cast<double>(take_varint(sizes));
    }
  }

  std::uint64_t number(std::string_view key) const {
    if (!entries.contains(key)) return 0;
    const auto value = parse_integer<std::uint64_t>(entries.at(key));
    if (!value) throw MalformedMessage();
    return *value;
  }

  // A model need not state it.
  std::uint64_t length() const {
    if (const std::uint64_t stated = number("length"); stated > 0) return stated;
    const double bytes = std::ceil(elements * element_bits / 8);
    return bytes < kMaxModelBytes ? static_cast<std::uint64_t>(bytes) : kMaxModelBytes;
  }

 private:
  void read_entry(std::string_view entry) {
    std::map<std::uint32_t, std::string_view> key_and_value;
    while (!entry.empty()) {
      const Field field = take_field_of(entry);
      key_and_value[field.number] = field.contents;
    }
    entries[key_and_value[1]] = key_and_value[2];
  }
};

bool lies_in(const fs::path& folder, const fs::path& path) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

// False if the file ends first.
bool append_from(const File& file, std::uint64_t offset, std::uint64_t count, std::string& bytes) {
  const std::uint64_t size = file.size().value_or(0);
  if (offset > size || count > size - offset) return false;
  bytes.resize(bytes.size() + count);
  iovec piece{bytes.data() + bytes.size() - count, count};
  return count == 0 || file.read_at(offset, std::span(&piece, 1)) == count;
}

void check_model_size(std::uint64_t bytes, std::uint64_t more_bytes = 0) {
  if (bytes <= kMaxModelBytes && more_bytes <= kMaxModelBytes - bytes) return;
  throw Error("with its weights it is larger than the limit of {:g} GB", kMaxModelBytes / 1e9);
}

// Puts external data into the tensors that refer to it.
class WeightReader {
 public:
  // A model that is a symbolic link has two folders: that of the file, and that of the link.
  WeightReader(const fs::path& model, std::uint64_t model_bytes)
      : folders_{fs::canonical(model).parent_path(),
                 fs::canonical(fs::absolute(model).parent_path())},
        total_bytes_(model_bytes) {}

  // None if the message stays as it is.
  // NOLINTNEXTLINE(misc-no-recursion): up to kMaxDepth.
  std::optional<std::string> fill(Message type, std::string_view message, int depth = 0) {
    if (type == Message::tensor) return fill_tensor(message);
    if (depth > kMaxDepth) throw Error("its graphs are nested too deeply");
    std::string filled;
    const char* copied_to = message.data();
    for (std::string_view rest = message; !rest.empty();) {
      const Field field = take_field_of(rest);
      const auto* nesting = std::ranges::find_if(kNestings, [&](const Nesting& each) {
        return each.outer == type && each.field == field.number;
      });
      if (nesting == kNestings.end()) continue;
      const auto inner = fill(nesting->inner, field.contents, depth + 1);
      if (!inner) continue;
      filled.append(copied_to, field.encoded.data());
      begin_sized_field(filled, field.number, inner->size());
      filled += *inner;
      copied_to = rest.data();
    }
    if (filled.empty()) return std::nullopt;
    filled.append(copied_to, message.data() + message.size());
    return filled;
  }

  std::vector<std::string> files() const { return {locations_.begin(), locations_.end()}; }

 private:
  std::optional<std::string> fill_tensor(std::string_view tensor) {
    ExternalData data;
    bool is_external = false;
    std::vector<std::string_view> kept;
    while (!tensor.empty()) {
      const Field field = take_field_of(tensor);
      data.read(field);
      if (field.number == kDataLocationField) {
        is_external |= field.value != 0;
      } else if (field.number != kExternalDataField) {
        kept.push_back(field.encoded);
      }
    }
    if (!is_external) return std::nullopt;
    std::string filled;
    for (const std::string_view field : kept) filled += field;
    begin_sized_field(filled, kRawDataField, data.length());
    append_weights(std::string(data.entries["location"]), data.number("offset"), data.length(),
                   filled);
    return filled;
  }

  void append_weights(const std::string& location, std::uint64_t offset, std::uint64_t count,
                      std::string& tensor) {
    const File file(find(location), File::Access::read);
    if (locations_.insert(location).second) {
      std::string start;
      if (append_from(file, 0, kLfsPointerStart.size(), start) && start == kLfsPointerStart) {
        throw Error("its weights file '{}' {}", location, kLfsPointerAdvice);
      }
    }
    check_model_size(total_bytes_, count);
    total_bytes_ += count;
    require_host_memory(count + total_bytes_, "its weights");
    if (!append_from(file, offset, count, tensor)) {
      throw Error("its weights file '{}' is cut off, or belongs to another model", location);
    }
  }

  fs::path find(const std::string& location) const {
    const fs::path relative = fs::path(location).lexically_normal();
    if (location.empty() || location.find('\0') != std::string::npos) throw MalformedMessage();
    const auto outside = [&] {
      return Error("its weights file '{}' lies outside the model's folder", location);
    };
    if (relative.is_absolute() || *relative.begin() == "..") throw outside();
    for (const fs::path& folder : folders_) {
      std::error_code missing;
      fs::path file = fs::canonical(folder / relative, missing);
      if (missing) continue;
      if (!lies_in(folders_[0], file) && !lies_in(folders_[1], file)) throw outside();
      if (fs::is_regular_file(file)) return file;
    }
    throw Error("its weights file '{}' is missing; copy that into the model's folder", location);
  }

  std::array<fs::path, 2> folders_;
  std::uint64_t total_bytes_;
  std::set<std::string> locations_;
};

// Says what is wrong with the files that are commonly given instead of a model.
void check_is_model(std::string_view bytes) {
  constexpr char kVersionTag = 0x08;  // Writers put the fields in order, so this comes first.
  if (bytes.empty()) throw Error("it is empty");
  if (bytes.starts_with(kLfsPointerStart)) throw Error("it {}", kLfsPointerAdvice);
  std::set<std::uint32_t> fields;
  try {
    for (std::string_view rest = bytes; !rest.empty();) fields.insert(take_field_of(rest).number);
  } catch (const MalformedMessage&) {
    fields.clear();
  }
  if (fields.contains(kGraphField) && fields.contains(kOperatorSetField)) return;
  if (bytes.front() == kVersionTag) throw MalformedMessage();
  throw Error("it is not an ONNX model; export the network in that format");
}

}  // namespace

ModelFile read_model_file(const fs::path& path) try {
  if (!fs::is_regular_file(fs::canonical(path))) throw Error("it is not a regular file");
  const File file(fs::absolute(path), File::Access::read);
  const std::uint64_t size = file.size().value_or(0);
  check_model_size(size);
  require_host_memory(size, "it");
  std::string bytes;
  if (!append_from(file, 0, size, bytes)) throw MalformedMessage();
  check_is_model(bytes);

  WeightReader weights(path, size);
  if (auto filled = weights.fill(Message::model, bytes)) bytes = std::move(*filled);
  return {std::move(bytes), weights.files()};
} catch (const fs::filesystem_error& error) {
  throw Error("{}", error.code().message());
}

}  // namespace fovea::ort
