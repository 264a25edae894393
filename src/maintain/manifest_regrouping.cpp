#include <algorithm>
#include <deque>
#include <map>
#include <numeric>
#include <set>

#include "base/cancellation.h"
#include "base/error.h"
#include "commit/commit_settings.h"
#include "commit/manifest_merge.h"
#include "commit/snapshot_change.h"
#include "maintain/rewrites.h"
#include "manifest/manifest_reader.h"
#include "manifest/manifest_writer.h"
#include "storage/clean_up.h"

namespace serac {
namespace {

using NewPath = std::function<std::string()>;

std::vector<size_t> places_of(const PartitionSpec& spec, const std::vector<std::string>& names) {
  std::vector<size_t> places(names.empty() ? spec.fields.size() : 0);
  std::iota(places.begin(), places.end(), 0);
  for (const std::string& name : names) {
    places.push_back(std::ranges::find(spec.fields, name, &PartitionField::name) -
                     spec.fields.begin());
    if (places.back() < spec.fields.size()) continue;
    fail(ErrorKind::Invalid, "partition spec {} has no field '{}' to sort by", spec.id, name);
  }
  return places;
}

/// Deals the entries of some manifests, of one spec and content, to new ones. It reads them twice,
/// so that only their partitions are in memory at once.
class Regrouping {
 public:
  /// `manifests` are oldest first.
  Regrouping(const TableState& table, ManifestList manifests, std::span<const size_t> key_places,
             const std::stop_token& stop)
      : table_(table), stop_(stop), old_(std::move(manifests)), destinations_(old_.size()) {
    const auto precedes = [](const Partition& a, const Partition& b) {
      return std::ranges::lexicographical_compare(
          a, b, [](const Value& x, const Value& y) { return compare_total(x, y) < 0; });
    };
    std::map<Partition, std::vector<std::pair<uint32_t, uint32_t>>, decltype(precedes)> by_key;
    int64_t bytes = 0;
    for (uint32_t source = 0; source < old_.size(); ++source) {
      bytes += old_[source].length;
      for_each_live(old_[source], std::vector<int32_t>(), [&](const ManifestEntry& entry) {
        Partition key;
        for (const size_t place : key_places) key.push_back(entry.file.partition.at(place));
        by_key[key].emplace_back(source, destinations_[source].size());
        destinations_[source].emplace_back();
        ++entries_;
      });
    }
    // Each old manifest has a header, of which a new one needs only one.
    const int64_t target = CommitSettings(table.metadata->properties).manifest_bytes;
    const int64_t header = old_.empty() ? 0 : new_writer(0).size();
    bytes = std::max<int64_t>(1, bytes - header * std::ssize(old_));
    count_ = std::min(entries_, (bytes - 1) / target + 1);
    int64_t dealt = 0;
    for (const auto& [key, entries] : by_key) {
      for (const auto& [source, place] : entries) {
        destinations_[source][place] = static_cast<uint32_t>(dealt++ * count_ / entries_);
      }
    }
  }

  const ManifestList& old() const { return old_; }
  int64_t entries() const { return entries_; }

  /// Whether it would only write the same manifests again.
  bool is_idle() const {
    return count_ == std::ssize(old_) && std::ranges::all_of(destinations_, [](const auto& some) {
             return std::ranges::adjacent_find(some, std::not_equal_to()) == some.end();
           });
  }

  /// Newest first.
  ManifestList write(int64_t snapshot_id, const NewPath& new_path) const {
    Runtime& runtime = *table_.context.runtime;
    const int64_t at_once = std::max<int64_t>(
        1, runtime.memory.limit() / 2 / CommitSettings(table_.metadata->properties).manifest_bytes);
    ManifestList written;
    for (int64_t first = 0; first < count_; first += at_once) {
      const int64_t end = std::min(count_, first + at_once);
      const auto is_in_turn = [&](int64_t number) { return number >= first && number < end; };
      std::deque<ManifestWriter> writers;
      for (int64_t i = first; i < end; ++i) writers.push_back(new_writer(snapshot_id));
      for (size_t source = 0; source < old_.size(); ++source) {
        if (std::ranges::none_of(destinations_[source], is_in_turn)) continue;
        auto next = destinations_[source].begin();
        for_each_live(old_[source], std::nullopt, [&](const ManifestEntry& entry) {
          if (const int64_t number = *next++; is_in_turn(number)) {
            writers[number - first].add_existing(entry);
          }
        });
      }
      for (ManifestWriter& writer : writers)
        written.push_back(std::move(writer).finish(new_path()));
    }
    std::ranges::reverse(written);
    return written;
  }

 private:
  ManifestWriter new_writer(int64_t snapshot_id) const {
    return {table_.context, *table_.metadata, old_[0].spec_id, old_[0].holds_deletes, snapshot_id};
  }

  void for_each_live(const ManifestFile& manifest, const MetricsSelection& metrics,
                     const std::function<void(const ManifestEntry&)>& visit) const {
    throw_if_stopped(stop_);
    read_manifest(*table_.context.io, *table_.metadata, manifest, metrics,
                  [&](const ManifestEntry& entry) {
                    if (entry.is_live()) visit(entry);
                  });
  }

  const TableState& table_;
  const std::stop_token& stop_;
  const ManifestList old_;
  /// For each live entry of each old manifest, the number of its new one.
  std::vector<std::vector<uint32_t>> destinations_;
  int64_t entries_ = 0;
  int64_t count_ = 0;
};

/// Works on whatever manifests the version has that it is built on, so it has no conflicts.
class RegroupingChange final : public Change {
 public:
  RegroupingChange(const ManifestOptions& options, const std::stop_token& stop,
                   RewriteResult& result)
      : options_(options), stop_(stop), result_(result) {}

  std::vector<TableUpdate> build(const TableState& table) override {
    clean_up(*table.context.io, new_files());
    snapshot_ = nullptr;
    result_ = {};
    const std::deque<Regrouping> regroupings = plan(table);
    if (regroupings.empty()) return {};
    const auto arrange = [&](const TableState&, const ManifestList& inherited, int64_t snapshot_id,
                             const NewPath& new_path, Properties& summary) {
      return replace(regroupings, inherited, snapshot_id, new_path, summary);
    };
    snapshot_ = snapshot_change(table, {.operation = "replace"}, arrange);
    return snapshot_->build(table);
  }

  std::vector<std::string> new_files() const override {
    return snapshot_ ? snapshot_->new_files() : std::vector<std::string>();
  }

  bool is_in(const TableMetadata& metadata) const override {
    return snapshot_ && snapshot_->is_in(metadata);
  }

 private:
  std::deque<Regrouping> plan(const TableState& table) const {
    const TableMetadata& metadata = *table.metadata;
    const int32_t spec_id = options_.spec_id.value_or(metadata.default_spec_id);
    if (!std::ranges::contains(metadata.specs, spec_id, &PartitionSpec::id)) {
      fail(ErrorKind::Invalid, "{} has no partition spec {}", table.id.to_string(), spec_id);
    }
    if (!can_rewrite_manifests(metadata, spec_id)) {
      fail(ErrorKind::Unsupported,
           "cannot rewrite manifests of partition spec {}: a transform or its column is unknown",
           spec_id);
    }
    const std::vector<size_t> key_places = places_of(metadata.spec(spec_id), options_.sort_by);
    const auto all = read_manifest_list(table.context, metadata, metadata.current_snapshot());
    std::deque<Regrouping> regroupings;
    for (const bool holds_deletes : {false, true}) {
      ManifestList some(all->rbegin(), all->rend());
      std::erase_if(some, [&](const ManifestFile& manifest) {
        return manifest.spec_id != spec_id || manifest.holds_deletes != holds_deletes;
      });
      if (regroupings.emplace_back(table, std::move(some), key_places, stop_).is_idle()) {
        regroupings.pop_back();
      }
    }
    return regroupings;
  }

  ManifestList replace(const std::deque<Regrouping>& regroupings, ManifestList kept,
                       int64_t snapshot_id, const NewPath& new_path, Properties& summary) {
    ManifestList manifests;
    std::set<std::string_view> replaced;
    int64_t entries = 0;
    for (const Regrouping& regrouping : regroupings) {
      entries += regrouping.entries();
      for (const ManifestFile& manifest : regrouping.old()) {
        replaced.insert(manifest.path);
        result_.rewritten_bytes += manifest.length;
      }
      for (ManifestFile& manifest : regrouping.write(snapshot_id, new_path)) {
        result_.added_bytes += manifest.length;
        manifests.push_back(std::move(manifest));
      }
    }
    std::erase_if(kept, [&](const ManifestFile& one) { return replaced.contains(one.path); });
    result_.rewritten_files = std::ssize(replaced);
    result_.added_files = std::ssize(manifests);
    summary["manifests-replaced"] = std::to_string(result_.rewritten_files);
    summary["manifests-created"] = std::to_string(result_.added_files);
    summary["manifests-kept"] = std::to_string(kept.size());
    summary["entries-processed"] = std::to_string(entries);
    std::ranges::move(kept, std::back_inserter(manifests));
    return manifests;
  }

  const ManifestOptions& options_;
  const std::stop_token& stop_;
  RewriteResult& result_;
  /// Of the last attempt. It is built only once.
  std::unique_ptr<Change> snapshot_;
};

}  // namespace

RewriteResult regroup_manifests(Job& job, const ManifestOptions& options) {
  RewriteResult result;
  job.commit(std::make_unique<RegroupingChange>(options, job.stop, result));
  return result;
}

}  // namespace serac
