#include <condition_variable>
#include <filesystem>
#include <mutex>
#include <optional>

#include "base/error.h"
#include "catalog/sql/sqlite.h"
#include "catalog/sql/writer_queue.h"

namespace serac {
namespace {

/// Stands for a catalog that nothing has been written to.
class EmptyConnection final : public SqlConnection {
 public:
  std::vector<Properties> query(const std::string& /*sql*/, Arguments /*values*/) override {
    return {};
  }
  int execute(const std::string& /*sql*/, Arguments /*values*/) override { return 0; }
  bool has_column(std::string_view /*table*/, std::string_view /*column*/) override {
    return false;
  }
};

class SqliteDatabase final : public Database {
 public:
  SqliteDatabase(std::string path, std::shared_ptr<FileIO> io)
      : path_(std::move(path)), io_(std::move(io)) {}

  std::string path() const override { return path_; }

  /// With a write-ahead log, a commit also waits for the disk once and not four times. The mode is
  /// kept in the file, where it would shut out those who may only read, so it is set back.
  std::shared_ptr<void> open_to_many() override {
    write([](SqlConnection&) {});
    const std::scoped_lock lock(use_, reading_);
    if (sqlite_->query("PRAGMA journal_mode = WAL").at(0)["journal_mode"] != "wal") return nullptr;
    reader_.emplace(path_);
    return {nullptr, [this](void*) { leave_log_mode(); }};
  }

  void read(const Action& action) override {
    if (const std::lock_guard lock(reading_); reader_) return action(*reader_);
    const std::lock_guard lock(use_);
    EmptyConnection empty;
    action(connect() ? static_cast<SqlConnection&>(*sqlite_) : empty);
  }

  /// Writes that arrive during a commit share the next one, and so its waits for the disk.
  void write(const Action& action) override {
    Write own{&action};
    std::unique_lock lock(queue_mutex_);
    queue_.push_back(&own);
    batch_done_.wait(lock, [&] { return own.is_done || !is_committing_; });
    if (!own.is_done) {
      is_committing_ = true;
      const std::vector<Write*> batch = std::exchange(queue_, {});
      lock.unlock();
      commit(batch);
      lock.lock();
      for (Write* write : batch) write->is_done = true;
      is_committing_ = false;
      batch_done_.notify_all();
    }
    if (own.failure) std::rethrow_exception(own.failure);
  }

  std::string version() override {
    const std::lock_guard lock(use_);
    if (!connect()) return "none";
    // It changes only with other connections' commits.
    return std::format("{} {}", sqlite_->query("PRAGMA data_version").at(0)["data_version"],
                       commits_);
  }

 private:
  struct Write {
    const Action* action;
    std::exception_ptr failure{};
    bool is_done = false;
  };

  void leave_log_mode() noexcept {
    const std::scoped_lock lock(use_, reading_);
    reader_.reset();
    try {
      sqlite_->query("PRAGMA journal_mode = DELETE");
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): another process still has it open
    }
  }

  void commit(std::span<Write* const> batch) noexcept {
    const std::lock_guard lock(use_);
    ++commits_;
    try {
      if (!connect()) create_file();
      sqlite_->write([&] {
        for (Write* write : batch) run_alone(*write);
      });
    } catch (...) {
      // Even a refusal may rest on an earlier write of the batch, which is undone.
      for (Write* write : batch) {
        if (batch.size() > 1 || !write->failure) write->failure = std::current_exception();
      }
    }
  }

  void run_alone(Write& write) {
    sqlite_->execute("SAVEPOINT one");
    try {
      (*write.action)(*sqlite_);
    } catch (...) {
      write.failure = std::current_exception();
      sqlite_->execute("ROLLBACK TO one");
    }
    sqlite_->execute("RELEASE one");
  }

  /// Whether there is a catalog to read yet.
  bool connect() {
    if (!sqlite_) {
      std::error_code error;
      if (!std::filesystem::exists(path_, error) && !error) return false;
      sqlite_.emplace(path_);
    }
    return has_tables_ = has_tables_ || has_catalog_tables(*sqlite_);
  }

  void create_file() {
    const std::string folder = std::filesystem::path(path_).parent_path().string();
    std::error_code error;
    std::filesystem::create_directories(folder, error);
    if (error) fail(ErrorKind::Io, "cannot create the warehouse '{}': {}", folder, error.message());
    if (!sqlite_) sqlite_.emplace(path_);
    // Closing any other descriptor of the database would drop SQLite's locks, so the folders are
    // synced by way of a neighbour.
    wait_for_turn(queue_path_of(path_), "", {});
    io_->sync(std::vector{queue_path_of(path_)}, "");
    sqlite_->write([&] { create_catalog_tables(*sqlite_); });
  }

  const std::string path_;
  const std::shared_ptr<FileIO> io_;

  std::mutex use_;
  std::optional<Sqlite> sqlite_;
  bool has_tables_ = false;
  int64_t commits_ = 0;

  std::mutex reading_;
  std::optional<Sqlite> reader_;

  std::mutex queue_mutex_;
  std::condition_variable batch_done_;
  std::vector<Write*> queue_;
  bool is_committing_ = false;
};

}  // namespace

std::unique_ptr<Database> open_sqlite(std::string path, std::shared_ptr<FileIO> io) {
  return std::make_unique<SqliteDatabase>(std::move(path), std::move(io));
}

}  // namespace serac
