#pragma once

#include <filesystem>
#include <map>
#include <optional>

#include "base/error.hpp"
#include "base/file.hpp"
#include "daemon/formats/mcap/chunk_read_ahead.hpp"
#include "daemon/formats/mcap/compression.hpp"
#include "daemon/formats/mcap/records.hpp"

namespace fovea::mcap {

// A part of the file is skipped, and the reader can go on behind it.
class Damage : public Error {
 public:
  using Error::Error;
};

struct Topic {
  Channel channel;
  std::string schema_name;
  std::optional<std::uint64_t> messages;  // If the file has a summary that counts them.
};

// Valid until the reader's next call.
struct Message {
  const Topic& topic;
  MessageHeader header;
  std::string_view data;
};

// Goes through a file's messages in the order in which they lie, and holds a few chunks at a time.
// It needs no summary. One thread at a time may use it. Its errors name the file.
class Reader {
 public:
  // Throws Error if the file is not MCAP.
  explicit Reader(const std::filesystem::path& path);

  // None at the end. After Damage it can go on, and after any other Error it cannot.
  std::optional<Message> next();

  // Of the last message's chunk, in bytes; 0 before the first chunk.
  std::uint64_t chunk_start() const { return chunk_start_; }
  // Goes on at the start of that chunk.
  void jump_to(std::uint64_t chunk_start) {
    chunk_ = Decoder();
    position_ = chunk_start;
  }

  const std::filesystem::path& path() const { return file_.path(); }
  // Those in the summary, and those met so far.
  const std::map<std::uint16_t, Topic>& topics() const { return topics_; }
  // The Metadata record that follows the header, if one does.
  const Metadata& first_metadata() const { return first_metadata_; }
  // From its first message to its last; 0 without a summary.
  std::uint64_t duration_ns() const { return duration_ns_; }
  // Whether the file lacks its footer: its writer was killed, or is still at work.
  bool is_cut_off() const { return !has_footer_; }

 private:
  struct Prefix {
    Opcode opcode = Opcode::invalid;
    std::uint64_t length = 0;
  };

  std::string_view read(std::uint64_t offset, std::uint64_t count);
  std::optional<Prefix> prefix_at(std::uint64_t offset);
  void read_start();
  void read_summary();
  void count_messages(Decoder statistics);

  std::optional<Message> take(Opcode opcode, std::string_view content);
  std::optional<Message> next_in_chunk();
  std::optional<Message> next_in_file();
  bool is_chunk_but_for_opcode(std::uint64_t start);
  void skip_damage(std::uint64_t start, std::string_view reason);
  std::optional<std::uint64_t> find_chunk(std::uint64_t from, std::uint64_t to);

  File file_;
  std::uint64_t size_ = 0;
  std::uint64_t position_ = 0;  // Of the next record.
  bool has_footer_ = false;
  std::uint64_t duration_ns_ = 0;
  std::string buffer_;

  ChunkReadAhead ahead_;
  Decompressor decompressor_;
  Decoder chunk_;  // What is left of the open chunk.
  std::uint64_t chunk_start_ = 0;

  Metadata first_metadata_;
  std::map<std::uint16_t, std::string> schema_names_;
  std::map<std::uint16_t, Topic> topics_;
};

}  // namespace fovea::mcap
