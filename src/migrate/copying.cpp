#include "migrate/copying.h"

#include <map>

#include "migrate/comparison.h"
#include "migrate/source_rows.h"
#include "storage/clean_up.h"
#include "write/table_writer.h"

namespace serac::hive {

auto members_of(MaybeConst<SourceFile> auto& file) {
  auto& [location, size, modified_ms, partition, link] = file;
  return std::tie(location, size, modified_ms, partition, link);
}

auto members_of(MaybeConst<DelimiterSigns> auto& signs) {
  auto& [is_in_some_file, complaint] = signs;
  return std::tie(is_in_some_file, complaint);
}

// Of these four, only what reading rows needs.

auto members_of(MaybeConst<SurveyedFile> auto& file) {
  return std::tie(file.source, file.shape, file.rows);
}

auto members_of(MaybeConst<Shape> auto& shape) { return std::tie(shape.format, shape.fields); }

auto members_of(MaybeConst<HivePartition> auto& partition) { return std::tie(partition.name); }

auto members_of(MaybeConst<ColumnMatch> auto& match) {
  return std::tie(match.shapes, match.partition_columns, match.text_columns);
}

namespace {

/// An Intake of some of the files, with only their partitions.
struct Share {
  HiveTable source{};
  SourceSurvey survey{};
  ColumnMatch columns{};
  std::vector<Partition> partitions{};
  bool deep = false;
};

auto members_of(MaybeConst<Share> auto& share) {
  return std::tie(share.source.folder, share.source.serde, share.source.partitions,
                  share.survey.shapes, share.survey.files, share.columns, share.partitions,
                  share.deep);
}

Share share_of(const Intake& intake, std::span<const SurveyedFile> files, bool deep) {
  Share share{.columns = intake.columns, .deep = deep};
  share.source.folder = intake.source.folder;
  share.source.serde = intake.source.serde;
  share.survey.shapes = intake.survey.shapes;
  std::map<size_t, size_t> places;
  for (const SurveyedFile& file : files) {
    const auto [place, is_new] = places.try_emplace(file.source.partition, places.size());
    if (is_new) {
      share.source.partitions.push_back(intake.source.partitions[place->first]);
      share.partitions.push_back(intake.partitions[place->first]);
    }
    share.survey.files.emplace_back(file.source, file.shape, file.rows).source.partition =
        place->second;
  }
  return share;
}

}  // namespace

std::vector<DataFile> copy_rows(const Intake& intake) {
  TableWriter writer(intake.table, intake.stop);
  read_source_rows(intake, [&](const auto& batch) { writer.write(batch); }).check(intake.source);
  return writer.finish();
}

CheckedCopies copy_rows_elsewhere(const Intake& intake, const Workers& workers, bool deep) {
  const std::span<const SurveyedFile> files = intake.survey.files;
  std::vector<int64_t> sizes;
  for (const SurveyedFile& file : files) sizes.push_back(file.source.size);
  const auto pack = [&](size_t first, size_t end) {
    Packer packer;
    packer.pack(share_of(intake, files.subspan(first, end - first), deep));
    return packer.take();
  };
  CheckedCopies copies;
  DelimiterSigns signs;
  std::map<std::string, size_t> places;
  for (TaskOutput& output : run_elsewhere(workers, TaskKind::Migrate, intake.table, sizes, pack)) {
    std::ranges::move(output.files.front(), std::back_inserter(copies.files));
    Unpacker report(output.report);
    signs.add(report.unpack<DelimiterSigns>());
    for (const MigratedPartition& part : report.unpack<std::vector<MigratedPartition>>()) {
      const auto [place, is_new] = places.try_emplace(part.name, places.size());
      if (is_new) copies.partitions.emplace_back(part.name);
      copies.partitions[place->second].files += part.files;
      copies.partitions[place->second].rows += part.rows;
    }
  }
  signs.check(intake.source);
  return copies;
}

TaskOutput run_migration_task(const TableState& table, Unpacker& body,
                              const std::stop_token& stop) {
  const auto share = body.unpack<Share>();
  const Intake intake{share.source, share.survey, table, share.columns, share.partitions, stop};
  TableWriter writer(table, stop);
  Packer report;
  report.pack(read_source_rows(intake, [&](const auto& batch) { writer.write(batch); }));
  TaskOutput output;
  const std::vector<DataFile>& files = output.files.emplace_back(writer.finish());
  try {
    std::vector<ManifestEntry> entries;
    for (const DataFile& file : files) entries.emplace_back().file = file;
    report.pack(compare_with_source(intake, table, entries, false, share.deep));
  } catch (...) {
    clean_up(*table.context.io, locations_of(files));
    throw;
  }
  output.report = report.take();
  return output;
}

}  // namespace serac::hive
