#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>

#include "base/error.h"
#include "storage/remote/remote_file.h"

namespace serac::remote {
namespace {

constexpr int64_t kMebibyte = 1 << 20;
constexpr int64_t kSmallestPartBytes = 5 * kMebibyte;
constexpr int64_t kLargestPartBytes = 1024 * kMebibyte;
constexpr size_t kPartsAtOnce = 4;
constexpr size_t kFilesAtOnce = 64;

/// Bytes that count against the memory budget.
struct Buffer {
  explicit Buffer(MemoryBudget& budget) : memory(budget) {}

  std::string bytes;
  Reservation memory;
};

}  // namespace

struct Uploads::State {
  explicit State(std::shared_ptr<Runtime> shared)
      : runtime(std::move(shared)), tasks(runtime->io_pool) {}
  ~State() { tasks.wait(); }

  void send(RemoteFile file, std::unique_ptr<Buffer> buffer) {
    {
      const std::lock_guard lock(mutex);
      unsettled[file.location] = nullptr;
    }
    tasks.run(
        [this, file = std::move(file), buffer = std::move(buffer)] { put(file, buffer->bytes); });
    const bool must_finish = runtime->memory.exceeded() || runtime->io_pool.size() == 1;
    tasks.wait(must_finish ? 0 : kFilesAtOnce);
  }

  void put(const RemoteFile& file, std::string_view bytes) {
    std::exception_ptr failure;
    try {
      file.store->put(file.key, bytes);
    } catch (...) {
      failure = std::current_exception();
    }
    const std::lock_guard lock(mutex);
    if (failure) {
      unsettled[file.location] = failure;
    } else {
      unsettled.erase(file.location);
    }
    settled.notify_all();
  }

  std::exception_ptr outcome(std::string_view location, bool forgets) {
    std::unique_lock lock(mutex);
    auto entry = unsettled.end();
    const auto is_settled = [&] {
      entry = unsettled.find(location);
      return entry == unsettled.end() || entry->second;
    };
    // The pool may be full of threads that wait here, so they help.
    while (!is_settled()) {
      lock.unlock();
      const bool has_helped = tasks.run_one();
      lock.lock();
      if (!has_helped && !is_settled()) settled.wait(lock);
    }
    if (entry == unsettled.end()) return nullptr;
    std::exception_ptr failure = entry->second;
    if (forgets) unsettled.erase(entry);
    return failure;
  }

  const std::shared_ptr<Runtime> runtime;
  std::mutex mutex;
  std::condition_variable settled;
  /// Null while it is on its way. A failure stays until the file is given up.
  std::map<std::string, std::exception_ptr, std::less<>> unsettled;
  TaskGroup tasks;
};

namespace {

class RemoteOutput final : public OutputFile {
 public:
  RemoteOutput(std::shared_ptr<Uploads::State> uploads, RemoteFile file)
      : uploads_(std::move(uploads)),
        runtime_(*uploads_->runtime),
        file_(std::move(file)),
        part_bytes_(std::clamp(file_.store->part_bytes(), kSmallestPartBytes, kLargestPartBytes) /
                    kMebibyte * kMebibyte),
        buffer_(std::make_unique<Buffer>(runtime_.memory)),
        parts_(std::in_place, runtime_.io_pool) {}

  ~RemoteOutput() override {
    parts_.reset();
    try {
      if (upload_) upload_->abort();
    } catch (...) {  // NOLINT(bugprone-empty-catch): what made the write fail matters more
    }
  }

  void write(std::string_view bytes) override try {
    while (!bytes.empty()) {
      // A part leaves only when more follows, so that the last is never empty.
      const int64_t held = std::ssize(buffer_->bytes);
      const bool is_whole = held >= kSmallestPartBytes && held % kMebibyte == 0;
      if (held == part_bytes_ || (is_whole && runtime_.memory.exceeded())) send_part(false);
      const size_t count =
          std::min<size_t>(bytes.size(), kMebibyte - buffer_->bytes.size() % kMebibyte);
      buffer_->bytes.append(bytes.substr(0, count));
      buffer_->memory.resize(std::ssize(buffer_->bytes));
      bytes.remove_prefix(count);
    }
  } catch (...) {
    rethrow_in("cannot write", file_.location, ErrorKind::Io);
  }

  void close() override try {
    if (!upload_) return uploads_->send(file_, std::move(buffer_));
    send_part(true);
    parts_->wait();
    try {
      upload_->finish(sent_parts_);
    } catch (const Error&) {
      if (!is_stored()) throw;
    }
    upload_.reset();
  } catch (...) {
    rethrow_in("cannot write", file_.location, ErrorKind::Io);
  }

 private:
  void send_part(bool is_last) {
    if (!upload_) upload_ = file_.store->start_upload(file_.key);
    parts_->wait(upload_->is_parallel() && !runtime_.memory.exceeded() ? kPartsAtOnce - 1 : 0);
    auto part = std::exchange(buffer_, std::make_unique<Buffer>(runtime_.memory));
    const int64_t offset = std::exchange(sent_bytes_, sent_bytes_ + std::ssize(part->bytes));
    parts_->run([this, number = ++sent_parts_, offset, is_last, part = std::move(part)] {
      upload_->add(number, offset, part->bytes, is_last);
    });
  }

  /// After a lost reply, the store knows of no upload to finish.
  bool is_stored() const {
    try {
      char first = 0;
      return file_.store->read(file_.key, 0, {&first, 1}, std::nullopt) == sent_bytes_;
    } catch (const Error&) {
      return false;
    }
  }

  const std::shared_ptr<Uploads::State> uploads_;
  Runtime& runtime_;
  const RemoteFile file_;
  const int64_t part_bytes_;
  std::unique_ptr<Buffer> buffer_;
  std::unique_ptr<Upload> upload_;
  int sent_parts_ = 0;
  int64_t sent_bytes_ = 0;
  std::optional<TaskGroup> parts_;
};

}  // namespace

Uploads::Uploads(std::shared_ptr<Runtime> runtime)
    : state_(std::make_shared<State>(std::move(runtime))) {}

Uploads::~Uploads() = default;

std::unique_ptr<OutputFile> Uploads::create(RemoteFile file) {
  return std::make_unique<RemoteOutput>(state_, std::move(file));
}

void Uploads::wait_for(std::string_view location) {
  try {
    if (const auto failure = state_->outcome(location, false)) std::rethrow_exception(failure);
  } catch (...) {
    rethrow_in("cannot write", location, ErrorKind::Io);
  }
}

void Uploads::give_up(std::string_view location) { state_->outcome(location, true); }

void Uploads::wait_for_all() { state_->tasks.wait(); }

}  // namespace serac::remote
