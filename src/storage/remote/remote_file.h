#pragma once

#include <memory>
#include <optional>
#include <string>

#include "storage/remote/object_store.h"

namespace serac::remote {

struct RemoteFile {
  std::shared_ptr<ObjectStore> store;
  std::string key;
  std::string location;
};

/// Without a size it fetches the start of the file, and so finds out.
std::shared_ptr<InputFile> open_remote_input(std::shared_ptr<Runtime> runtime, RemoteFile file,
                                             std::optional<int64_t> size);

/// Files that were closed, and may still be on their way. Thread-safe. Destruction waits for them.
class Uploads {
 public:
  explicit Uploads(std::shared_ptr<Runtime> runtime);
  ~Uploads();

  /// A file of one part is sent in the background after close(). A larger one is whole by then.
  std::unique_ptr<OutputFile> create(RemoteFile file);

  /// Waits for a file, if it is one of them. Throws if it could not be stored.
  void wait_for(std::string_view location);
  /// Waits for a file that is about to be deleted, and forgets any failure.
  void give_up(std::string_view location);
  void wait_for_all();

  struct State;

 private:
  std::shared_ptr<State> state_;
};

}  // namespace serac::remote
