#include "daemon/sources/credentials.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "daemon/sources/ascii.hpp"

namespace fovea {
namespace {

constexpr std::size_t kNone = std::string_view::npos;
constexpr std::string_view kSeparator = "://";
constexpr std::string_view kQuotes = "\"'";
// What may stand before a secret's name: in an address, and in other text.
constexpr std::string_view kAddressMarks = "?&_/;,.-#";
constexpr std::string_view kQueryMarks = "?&_";

bool names_secret(std::string_view name) {
  static constexpr auto kEndings = std::to_array<std::string_view>(
      {"account", "auth",       "authorization", "code",     "credential", "credentials",
       "hash",    "jwt",        "key",           "login",    "loginuse",   "pas",
       "pass",    "passphrase", "passwd",        "password", "psd",        "psw",
       "pswd",    "pw",         "pwd",           "secret",   "session",    "sid",
       "sig",     "sign",       "signature",     "token",    "user",       "username",
       "usr"});
  const std::string lower = lower_case(name);
  return lower == "u" || lower == "p" ||
         std::ranges::any_of(kEndings, [&](auto ending) { return lower.ends_with(ending); });
}

// The position of the first secret's value, or npos.
std::size_t find_secret(std::string_view text, std::string_view marks) {
  for (std::size_t equals = text.find('='); equals != kNone; equals = text.find('=', equals + 1)) {
    std::size_t name = equals;
    while (name > 0 && std::isalnum(static_cast<unsigned char>(text[name - 1])) != 0) --name;
    if (name > 0 && marks.find(text[name - 1]) != kNone &&
        names_secret(text.substr(name, equals - name))) {
      return equals + 1;
    }
  }
  return kNone;
}

// HOST or HOST:PORT, if the text begins with that and a path or query follows. Otherwise empty.
std::string_view leading_host(std::string_view text) {
  const std::size_t end = text.find_first_of("/?");
  if (end == kNone) return {};
  const std::string_view host = text.substr(0, end);
  const std::size_t colon = host.find(':', host.starts_with('[') ? host.find(']') : 0);
  return colon == kNone || parse_whole<unsigned>(host.substr(colon + 1)) ? host : "";
}

// Words after a complete address are no part of it, whatever they hold.
std::size_t user_info_end_in_prose(std::string_view text) {
  const std::size_t in_word = user_info_end(text.substr(0, text.find(' ')));
  const bool is_complete =
      in_word != kNone &&
      leading_host(text.substr(in_word + 1, text.find(' ') - in_word - 1)).find('.') != kNone;
  return is_complete ? in_word : user_info_end(text);
}

// Where the first USER:PASSWORD@ begins that lacks a proper scheme, or npos. Spaces count as part
// of it if it begins the line or a quotation.
std::size_t find_bare_login(std::string_view line) {
  for (std::size_t start = 0; start < line.size();) {
    const std::size_t end = std::min(line.find(' ', start), line.size());
    const bool is_quoted = kQuotes.find(line[start]) != kNone;
    if (is_quoted) ++start;
    const std::string_view word = line.substr(start, end - start);
    if (word.find(kSeparator) != kNone && word.find(':') == word.find(kSeparator)) break;
    const bool is_path =
        word.starts_with('/') || word.starts_with('.') || word.starts_with("file:");
    const std::string_view reach = is_quoted || start == 0 ? line.substr(start) : word;
    if (!is_path && !word.ends_with(':') && reach.find('@', word.find(':')) != kNone) return start;
    start = end + 1;
  }
  return kNone;
}

// Where the next word with a scheme begins, or the end.
std::size_t address_end(std::string_view text) {
  const std::size_t next = text.find(kSeparator, text.find(' '));
  return next == kNone ? text.size() : text.rfind(' ', next);
}

void append_masked(std::string& clean, std::string_view text, std::string_view marks) {
  const std::size_t secret = find_secret(text, marks);
  clean += text.substr(0, secret);
  if (secret != kNone) clean += "***";
}

void append_line(std::string& clean, std::string_view line) {
  while (true) {
    const std::size_t scheme = line.find(kSeparator);
    const std::size_t start =
        std::min(find_bare_login(line), scheme == kNone ? kNone : scheme + kSeparator.size());
    append_masked(clean, line.substr(0, start), kQueryMarks);
    if (start == kNone) return;
    line.remove_prefix(start);
    std::string_view address = line.substr(0, address_end(line));
    line.remove_prefix(address.size());
    if (const std::size_t at = user_info_end_in_prose(address); at != kNone)
      address.remove_prefix(at + 1);
    append_masked(clean, address, kAddressMarks);
  }
}

}  // namespace

std::size_t user_info_end(std::string_view address) {
  const std::string_view open_part = address.substr(0, find_secret(address, kAddressMarks));
  const std::size_t at = open_part.rfind('@');
  const bool has_host = !leading_host(open_part.substr(at == kNone ? 0 : at + 1)).empty();
  return has_host ? at : address.rfind('@');
}

std::string without_credentials(std::string_view text) {
  std::string clean;
  for (std::size_t end = text.find('\n'); end != kNone; end = text.find('\n')) {
    append_line(clean, text.substr(0, end));
    clean += '\n';
    text.remove_prefix(end + 1);
  }
  append_line(clean, text);
  return clean;
}

}  // namespace fovea
