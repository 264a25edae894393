#include "commit/manifest_merge.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "commit/commit_settings.h"
#include "manifest/manifest_reader.h"
#include "manifest/manifest_writer.h"

namespace serac {
namespace {

/// Manifests of one spec and content, oldest first.
struct Bin {
  std::vector<const ManifestFile*> manifests{};
  int64_t bytes = 0;
  bool is_full = false;
};

std::vector<Bin> pack(const ManifestList& manifests, int64_t snapshot_id, int64_t target_bytes) {
  std::vector<Bin> bins;
  std::map<std::pair<int32_t, bool>, size_t> open_bins;
  for (const ManifestFile& manifest : std::views::reverse(manifests)) {
    // One that this snapshot rewrote lists what it removed, and has no row ids yet.
    if (manifest.added_snapshot_id == snapshot_id) continue;
    const auto [open, is_first] =
        open_bins.try_emplace({manifest.spec_id, manifest.holds_deletes}, bins.size());
    if (!is_first && bins[open->second].bytes + manifest.length > target_bytes) {
      bins[open->second].is_full = true;
      open->second = bins.size();
    }
    if (open->second == bins.size()) bins.emplace_back();
    bins[open->second].manifests.push_back(&manifest);
    bins[open->second].bytes += manifest.length;
  }
  return bins;
}

ManifestFile join(const TableState& table, const Bin& bin, int64_t snapshot_id,
                  const std::string& path) {
  const ManifestFile& first = *bin.manifests[0];
  ManifestWriter writer(table.context, *table.metadata, first.spec_id, first.holds_deletes,
                        snapshot_id);
  for (const ManifestFile* manifest : bin.manifests) {
    read_manifest(*table.context.io, *table.metadata, *manifest, std::nullopt,
                  [&](const ManifestEntry& entry) {
                    if (entry.is_live()) writer.add_existing(entry);
                  });
  }
  return std::move(writer).finish(path);
}

}  // namespace

bool can_rewrite_manifests(const TableMetadata& metadata, int32_t spec_id) {
  return std::ranges::none_of(metadata.spec(spec_id).fields, [&](const PartitionField& field) {
    using enum Transform::Kind;
    const Transform::Kind kind = field.transform.kind;
    // The others give integers or dates, whatever their column was.
    const bool has_source_type = kind == Identity || kind == Truncate || kind == Void;
    return kind == Unknown ||
           (has_source_type && metadata.path_to_any_field(field.source_id).empty());
  });
}

ManifestList merge_manifests(const TableState& table, const ManifestList& manifests, size_t added,
                             int64_t snapshot_id, const std::function<std::string()>& new_path) {
  const CommitSettings settings(table.metadata->properties);
  if (!settings.merge_manifests) return manifests;

  std::vector<Bin> bins = pack(manifests, snapshot_id, settings.manifest_bytes);
  std::erase_if(bins, [&](const Bin& bin) {
    const bool is_due = bin.is_full || std::cmp_greater_equal(bin.manifests.size() + added,
                                                              settings.min_manifests_to_merge);
    return bin.manifests.size() < 2 || !is_due ||
           !can_rewrite_manifests(*table.metadata, bin.manifests[0]->spec_id);
  });
  std::vector<std::string> paths(bins.size());
  std::ranges::generate(paths, new_path);

  // A joined manifest takes the place of its oldest part, and the other parts' places are emptied.
  ManifestList merged = manifests;
  table.file_pool().for_each(bins.size(), [&](size_t i) {
    for (const ManifestFile* part : bins[i].manifests) merged[part - manifests.data()].path.clear();
    merged[bins[i].manifests[0] - manifests.data()] = join(table, bins[i], snapshot_id, paths[i]);
  });
  std::erase_if(merged, [](const ManifestFile& manifest) { return manifest.path.empty(); });
  return merged;
}

}  // namespace serac
