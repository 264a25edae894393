#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ingest/source/feed.h"
#include "serac/ingest.h"

namespace serac::ingestion {

/// What a table records of a source.
struct Resumption {
  std::string source_id{};
  Offsets offsets{};
  Properties spellings{};
  /// Whether the table is encrypted, so that nothing else may tell what the records hold.
  bool is_secret = false;
};

struct SourceName {
  enum class Kind : uint8_t { Topic, File, Pipe };

  Kind kind = Kind::File;
  /// For messages: "orders.csv", "standard input" or the topic.
  std::string shown{};
  /// What the table keeps its offsets under.
  std::string stored{};

  /// Whether what was read can be read again.
  bool can_rewind() const { return kind != Kind::Pipe; }
  /// "orders.csv, line 12", "topic orders, partition 0, offset 12"
  std::string place_of(const Record& record, const Form& form) const;
};

class Source {
 public:
  virtual ~Source() = default;

  virtual const SourceName& name() const = 0;
  /// As Feed::Reader. `columns` are the table's, by which a CSV file's header may be known.
  virtual void read(const Resumption& from, const std::vector<std::string>& columns, Feed& feed,
                    const std::stop_token& stop) = 0;
};

/// These two check that the source is there. The options must outlive it.
std::unique_ptr<Source> open_topic(const IngestOptions& options);
std::unique_ptr<Source> open_file(const IngestOptions& options, const std::string& temp_folder);

}  // namespace serac::ingestion
