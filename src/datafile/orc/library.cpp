#include "datafile/orc/library.h"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <new>
#include <orc/OrcFile.hh>
#include <ostream>

#include "base/compression.h"
#include "base/error.h"
#include "datafile/orc/file_parts.h"

namespace serac {
namespace {

/// The library cannot touch a timestamp, even one in UTC, without the time zone database. It looks
/// in $TZDIR, else under $CONDA_PREFIX, else in /usr/share/zoneinfo, and has no other setting. If
/// that would fail, this names a copy that exists: the system's, or the one installed beside it.
bool provide_time_zones() {
  if (std::getenv("TZDIR") != nullptr) return false;
  const auto has_zones = [](const std::string& folder) {
    return access((folder + "/GMT").c_str(), R_OK) == 0;
  };
  const char* conda = std::getenv("CONDA_PREFIX");
  if (has_zones(std::string(conda != nullptr ? conda : "/usr") + "/share/zoneinfo")) return false;
  std::string folder = "/usr/share/zoneinfo";
  Dl_info library{};
  if (!has_zones(folder) && dladdr(&orc::FileVersion::v_0_12(), &library) != 0) {
    const std::string path = library.dli_fname;
    folder = path.substr(0, path.rfind('/')) + "/../share/zoneinfo";
  }
  return has_zones(folder) && setenv("TZDIR", folder.c_str(), 0) == 0;
}

// At start-up, because the environment cannot be changed safely once there are threads.
[[maybe_unused]] const bool kProvidedTimeZones = provide_time_zones();

class Stream final : public orc::InputStream {
 public:
  explicit Stream(const InputFile& file) : file_(file) {}

  uint64_t getLength() const override { return file_.size(); }
  uint64_t getNaturalReadSize() const override { return 256 << 10; }
  const std::string& getName() const override { return name_; }
  void read(void* out, uint64_t length, uint64_t offset) override {
    if (offset > getLength() || length > getLength() - offset) {
      fail(ErrorKind::Corrupt, "its ORC data is truncated or damaged");
    }
    file_.read(static_cast<int64_t>(offset), std::span<char>(static_cast<char*>(out), length));
  }

 private:
  const InputFile& file_;
  const std::string name_ = "the file";
};

/// The library allocates whatever a damaged length asks for, and does not check the result.
class LimitedPool final : public orc::MemoryPool {
 public:
  char* malloc(uint64_t size) override {
    if (size > kMaxInflatedBytes) {
      fail(ErrorKind::Corrupt, "some rows of a column inflate beyond the limit of 1 GiB");
    }
    return new char[size];
  }
  void free(char* memory) override { delete[] memory; }
};

/// The library numbers the types as a tree, and uses those numbers on the footer's list.
void check_types(const orc::Reader& reader) {
  const OrcTail tail(reader);
  const auto listed =
      std::ranges::count(proto_fields(tail.footer()), int{kFooterTypes}, &ProtoField::number);
  if (std::cmp_not_equal(reader.getType().getMaximumColumnId() + 1, listed)) {
    fail(ErrorKind::Corrupt, "its ORC schema is malformed");
  }
}

}  // namespace

void rethrow_from_orc(bool is_reading) {
  try {
    throw;
  } catch (const Error&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    const std::string_view cause = error.what();
    if (cause.starts_with("Time zone file")) {
      fail(ErrorKind::Unsupported, "its ORC timestamps need a time zone that is missing: {}",
           cause);
    }
    if (is_reading) fail(ErrorKind::Corrupt, "its ORC data is truncated or damaged: {}", cause);
    fail(ErrorKind::Io, "writing ORC failed: {}", cause);
  }
}

std::unique_ptr<orc::Reader> open_orc_reader(const InputFile& file) {
  static LimitedPool pool;
  static std::ostream no_warnings(nullptr);
  return reading_orc([&] {
    orc::ReaderOptions options;
    options.setMemoryPool(pool).setErrorStream(no_warnings);
    std::unique_ptr<orc::Reader> reader =
        orc::createReader(std::make_unique<Stream>(file), options);
    check_types(*reader);
    return reader;
  });
}

}  // namespace serac
