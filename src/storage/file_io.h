#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace serac {

struct ByteRange {
  int64_t offset = 0;
  int64_t size = 0;

  int64_t end() const { return offset + size; }
  /// `part` may be anything.
  bool holds(ByteRange part) const {
    return part.offset >= offset && part.offset <= end() && part.size >= 0 &&
           part.size <= end() - part.offset;
  }
};

/// Thread-safe.
class InputFile {
 public:
  virtual ~InputFile() = default;

  virtual int64_t size() const = 0;
  /// Fills `out`. A range beyond the end is ErrorKind::Corrupt.
  virtual void read(int64_t offset, std::span<char> out) const = 0;

  /// Whether each read is a request over a network, so that few large ones are far faster.
  virtual bool is_remote() const { return false; }
  /// Starts to fetch ranges that will be read, and keeps them while the result is held, which must
  /// not outlive the file. Null where that would not help, or memory is short.
  virtual std::shared_ptr<void> prefetch(std::span<const ByteRange> /*ranges*/) const {
    return nullptr;
  }

  /// Checks the range before it allocates.
  std::string read(int64_t offset, int64_t length) const;
  std::string read_all() const { return read(0, size()); }
};

/// Unbuffered, so write large pieces. A file that is destroyed before close() is removed.
class OutputFile {
 public:
  virtual ~OutputFile() = default;

  virtual void write(std::string_view bytes) = 0;
  /// Makes the file readable. FileIO::sync() makes it durable, and may be the first to report that
  /// it could not be stored.
  virtual void close() = 0;
};

/// What a listing tells of a file.
struct FileStatus {
  /// A link's size and time are those of what it leads to. A broken one counts as LinkToFolder.
  enum class Kind : uint8_t { File, LinkToFile, LinkToFolder };

  std::string location;
  int64_t size = 0;
  int64_t modified_ms = 0;
  Kind kind = Kind::File;
};

/// Files by location: a path or a URI, which is never percent-decoded. Thread-safe. Errors
/// name the location; a missing file is ErrorKind::NotFound.
class FileIO {
 public:
  virtual ~FileIO() = default;

  virtual std::shared_ptr<InputFile> open(std::string_view location) = 0;
  /// These two save a remote store the request that finds out a file's size. So that a file is
  /// missing may only show when it is read.
  virtual std::shared_ptr<InputFile> open_sized(std::string_view location, int64_t /*size*/) {
    return open(location);
  }
  virtual std::string read_file(std::string_view location) { return open(location)->read_all(); }
  /// Creates missing folders. The name must be new; only a disk checks that.
  virtual std::unique_ptr<OutputFile> create(std::string_view location) = 0;
  /// A missing file is no error.
  virtual void remove(std::string_view location) = 0;
  /// The same in no order, with as few requests as a store allows.
  virtual void remove_many(std::span<const std::string> locations);
  /// The names in a folder, in no order. Empty where there is no such folder.
  virtual std::vector<std::string> list(std::string_view folder) = 0;
  /// The files under a folder at any depth, in no order, without following links. Their locations
  /// start with `folder` and a slash. Empty where there is no such folder.
  virtual std::vector<FileStatus> list_tree(std::string_view folder) = 0;
  /// Makes closed files survive a power cut, with the folders that lead to them from
  /// `durable_folder`, which is known to be safe. If that is empty, or elsewhere, from the root.
  virtual void sync(std::span<const std::string> locations, std::string_view durable_folder) = 0;

  void write_file(std::string_view location, std::string_view bytes);
  /// For cleaning up after a failure, which must not be hidden by another.
  void remove_quietly(std::string_view location) noexcept;
};

std::shared_ptr<FileIO> local_file_io();

/// Whether it is a URI of another scheme than file.
bool is_remote(std::string_view location);
/// The path in a local location. Throws ErrorKind::Unsupported for another scheme.
std::string local_path(std::string_view location);
/// A location as metadata stores it: a path becomes an absolute file: URI. No trailing slash.
std::string absolute_location(std::string_view location);

}  // namespace serac
