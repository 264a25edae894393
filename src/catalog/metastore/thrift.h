#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "serac/properties.h"

namespace serac::thrift {

/// Thrift's own numbers.
enum class Kind : uint8_t {
  Absent = 0,
  Bool = 2,
  Byte = 3,
  Double = 4,
  Short = 6,
  Int = 8,
  Long = 10,
  Text = 11,
  Struct = 12,
  Map = 13,
  Set = 14,
  List = 15
};

/// Any value. A struct keeps the fields that Serac does not know, so writing it back loses nothing.
struct Value {
  Kind kind = Kind::Absent;
  /// Also the bits of a double.
  int64_t number = 0;
  std::string text{};
  /// A map's keys and values alternate.
  std::vector<Value> items{};
  Kind key_kind = Kind::Absent;
  Kind item_kind = Kind::Absent;
  std::map<int16_t, Value> fields{};

  /// An absent value if there is no such field.
  const Value& operator[](int16_t id) const;
  Value& set(int16_t id, Value value);
  bool is_present() const { return kind != Kind::Absent; }
  Properties as_properties() const;
  std::vector<std::string> as_texts() const;
};

inline Value boolean(bool value) { return {Kind::Bool, value ? 1 : 0}; }
inline Value integer(int64_t value, Kind kind = Kind::Int) { return {kind, value}; }
inline Value text(std::string value) { return {.kind = Kind::Text, .text = std::move(value)}; }
inline Value record() { return {Kind::Struct}; }
Value list(Kind item_kind, std::vector<Value> items);
Value texts(const std::vector<std::string>& values);
Value text_map(const Properties& values);

struct ClientOptions {
  /// "host:9083". They are tried in turn.
  std::vector<std::string> addresses;
  bool is_framed = false;
  int64_t timeout_ms = 0;
  /// A call that each new connection starts with, if any.
  std::string greeting_method{};
  Value greeting{};
};

/// Speaks the binary protocol over one connection, which it opens again when need be. Thread-safe.
class Client {
 public:
  static constexpr size_t kMaxReplyBytes = size_t{1} << 30;

  explicit Client(ClientOptions options) : options_(std::move(options)) {}
  Client(const Client&) = delete;
  ~Client() { disconnect(); }

  /// Field 0 of the result is what the method returns, and the others are its exceptions. If a call
  /// that `changes` something goes unanswered, that is ErrorKind::CommitUnknown.
  Value call(std::string_view method, const Value& arguments, bool changes);

 private:
  void connect();
  void disconnect();
  Value exchange(std::string_view method, const Value& arguments);

  const ClientOptions options_;
  std::mutex mutex_;
  int socket_ = -1;
  int32_t sequence_ = 0;
};

}  // namespace serac::thrift
