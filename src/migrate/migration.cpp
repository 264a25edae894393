#include "migrate/migration.h"

#include <set>

#include "base/error.h"
#include "base/lexer.h"
#include "base/properties.h"
#include "base/text.h"
#include "catalog/adopted_folders.h"
#include "commit/alterations.h"
#include "commit/growth.h"
#include "commit/table_agreement.h"
#include "crypto/column_keys.h"
#include "migrate/adoption.h"
#include "migrate/comparison.h"
#include "migrate/copying.h"
#include "migrate/hive_folder.h"
#include "migrate/new_files.h"
#include "migrate/partition_values.h"
#include "migrate/text/text_format.h"
#include "scan/snapshot_files.h"

namespace serac::hive {
namespace {

void check_options(const HiveTable& source, const MigrationOptions& options) {
  if (options.partition_by && !options.rewrite) {
    fail(ErrorKind::Invalid, "adopted files keep their partitions: --partition-by needs --rewrite");
  }
  if (!source.serde.empty() && !options.rewrite) {
    fail(ErrorKind::Invalid, "text cannot be adopted: --serde needs --rewrite");
  }
  text_format_of(source.serde);
}

/// The table's files must not land among the source's, nor the source's be taken for its orphans.
void check_is_apart(const TableState& table, const HiveTable& source, const Migration& migration) {
  const TableMetadata& metadata = *table.metadata;
  for (const std::string& folder :
       {metadata.location, metadata.data_folder(), metadata.metadata_folder()}) {
    const std::string real = real_location(folder);
    const auto check = [&](const std::string& theirs) {
      if (!lies_in(real, theirs) && !(migration.may_alter && lies_in(theirs, real))) return;
      fail(ErrorKind::Invalid, "{} keeps its own files in '{}', which overlaps the source '{}'",
           table.id.to_string(), folder, theirs);
    };
    check(source.folder);
    for (const HivePartition& partition : source.partitions) check(partition.folder);
  }
}

void create_table(TableTransaction& transaction, const HiveTable& source,
                  const SourceSurvey& survey, const Migration& migration,
                  std::span<const std::string> notices) {
  const MigrationOptions& options = migration.options;
  const std::vector<Field> columns = merge_columns(nullptr, source, survey, !options.rewrite);
  if (columns.size() == source.partition_columns.size()) {
    fail(ErrorKind::NotFound, "'{}' has no finished data files to take the columns from{}",
         source.folder, notices.empty() ? "" : ". " + notices.back());
  }
  std::vector<std::string> by_folders;
  for (const std::string& name : source.partition_columns) {
    by_folders.push_back(quote_name_if_needed(name));
  }
  transaction.create({columns},
                     {options.partition_by.value_or(join(by_folders, ", ")), options.sort_by,
                      overlaid(source.properties, options.properties), migration.location});
}

void grow_table(TableTransaction& transaction, const HiveTable& source, const SourceSurvey& survey,
                const MigrationOptions& options, std::vector<std::string>& notices) {
  const MetadataPtr metadata = transaction.table().metadata;
  std::vector<Alteration> growth = growth_of(
      metadata->schema().fields, merge_columns(metadata.get(), source, survey, !options.rewrite));
  for (const Alteration& change : growth) notices.push_back(growth_notice(change));
  if (!growth.empty()) alter_table(transaction, std::move(growth));
}

std::vector<Partition> partitions_of(const Intake& intake) {
  std::vector<Partition> partitions(intake.source.partitions.size());
  for (const SurveyedFile& file : intake.survey.files) {
    const size_t place = file.source.partition;
    if (!partitions[place].empty()) continue;
    partitions[place] =
        partition_values(intake.source.partitions[place], intake.columns.partition_columns);
  }
  return partitions;
}

std::string folders_after_adopting(const Intake& intake) {
  const std::vector<std::string> before = adopted_folders(intake.table.metadata->properties);
  std::set<std::string> folders(before.begin(), before.end());
  folders.insert(intake.source.folder);
  for (const SurveyedFile& file : intake.survey.files) {
    const std::string& real = file.source.location;
    if (!lies_in(real, intake.source.folder)) folders.insert(real.substr(0, real.rfind('/')));
  }
  return join(std::vector(folders.begin(), folders.end()), "\n");
}

/// Those that change.
Properties properties_after(const Intake& intake, Ledger ledger, const Migration& migration,
                            std::vector<std::string>& notices) {
  const Properties& before = intake.table.metadata->properties;
  for (const SurveyedFile& file : intake.survey.files) {
    ledger[ledger_hash(file.source.location)] = ledger_entry(intake.source, file.source);
  }
  Properties after;
  if (!ledger.empty()) after.emplace(kLedgerProperty, ledger_to_text(ledger));
  if (!intake.survey.files.empty()) {
    after.emplace(kNameMappingProperty, mapping_to_json(intake.columns.mapping));
    if (!migration.options.rewrite)
      after.emplace(kAdoptedFoldersProperty, folders_after_adopting(intake));
    const bool borrows = !migration.options.rewrite && !migration.hands_over;
    if (borrows && before.contains("gc.enabled") && bool_property(before, "gc.enabled", true)) {
      notices.emplace_back("gc.enabled is true, so maintenance may delete the source's files");
    } else if (borrows && !before.contains("gc.enabled")) {
      after["gc.enabled"] = "false";
      notices.emplace_back(
          "The table now has gc.enabled=false, so maintenance deletes no file that the source "
          "needs");
    }
  }
  std::erase_if(after,
                [&](const auto& one) { return find_property(before, one.first) == one.second; });
  return after;
}

/// Holds the manifests, as they were written, to what the workers have compared.
void check_row_count(const Intake& intake, std::span<const ManifestEntry> entries, int64_t rows) {
  int64_t in_table = 0;
  for (const ManifestEntry& entry : entries) in_table += entry.file.record_count;
  if (in_table != rows) {
    fail(ErrorKind::Corrupt, "'{}' has {} rows and {} would get {}, so nothing was committed",
         intake.source.folder, rows, intake.table.id.to_string(), in_table);
  }
}

void take_files(TableTransaction& transaction, const Intake& intake, Ledger ledger,
                const Migration& migration, MigrationResult& result) {
  const MigrationOptions& options = migration.options;
  const bool adopts = !options.rewrite;
  SnapshotEdit edit;
  edit.target.summary.emplace(kMigrationMark, intake.source.folder);
  if (adopts && crypto::has_encryption(intake.table.metadata->properties)) {
    fail(ErrorKind::Invalid,
         "{} is encrypted, so it cannot adopt files as they are; `serac migrate --rewrite` copies "
         "them",
         intake.table.id.to_string());
  }
  if (adopts) edit.adopted = describe_adopted(intake);
  Properties properties = properties_after(intake, std::move(ledger), migration, result.notices);
  if (properties.empty() && intake.survey.files.empty()) return;
  transaction.add(record_migration(intake.table, std::move(properties), edit.adopted));
  const bool has_workers = !adopts && options.workers.run;
  if (has_workers) {
    CheckedCopies copies = copy_rows_elsewhere(intake, options.workers, options.deep);
    edit.added = std::move(copies.files);
    result.partitions = std::move(copies.partitions);
  } else if (!adopts) {
    edit.added = copy_rows(intake);
  }
  for (const DataFile& file : adopts ? edit.adopted : edit.added) {
    result.table_bytes += file.file_size;
  }
  const bool adds_rows = !edit.is_empty();
  transaction.edit(std::move(edit));

  const TableState& staged = transaction.table();
  std::vector<ManifestEntry> entries;
  if (adds_rows) {
    entries = files_changed_by(staged, staged.metadata->current_snapshot(), std::vector<int32_t>());
  }
  if (!has_workers) {
    result.partitions = compare_with_source(intake, staged, entries, adopts, options.deep);
  }
  result.files = std::ssize(intake.survey.files);
  for (const SurveyedFile& file : intake.survey.files) result.source_bytes += file.source.size;
  for (const MigratedPartition& partition : result.partitions) result.rows += partition.rows;
  if (has_workers) check_row_count(intake, entries, result.rows);
}

}  // namespace

MigrationResult migrate_into(TableTransaction& transaction, const HiveTable& source,
                             const Migration& migration) {
  const MigrationOptions& options = migration.options;
  check_options(source, options);
  const TableState before = transaction.table();
  MigrationResult result{.created_table = !before.metadata};
  if (before.metadata) {
    check_agrees(before, options.partition_by, options.sort_by, options.properties);
    check_is_apart(before, source, migration);
  }
  NewFiles found = find_new_files(before, source, migration.choice, result.notices);
  result.files_taken_before = found.taken_before;
  const SourceSurvey survey = survey_source(
      before.context, source, std::move(found.files),
      {options.rewrite, migration.choice.ignore_changes, options.stop}, result.notices);

  transaction.all_or_none([&] {
    if (!before.metadata) {
      create_table(transaction, source, survey, migration, result.notices);
      check_is_apart(transaction.table(), source, migration);
    } else if (migration.may_alter && !survey.files.empty()) {
      grow_table(transaction, source, survey, options, result.notices);
    }
    Intake intake{.source = source, .survey = survey, .table = transaction.table()};
    if (!survey.files.empty()) {
      intake.columns =
          match_columns(*intake.table.metadata, source, survey, !options.rewrite, result.notices);
    }
    intake.partitions = partitions_of(intake);
    intake.stop = options.stop;
    take_files(transaction, intake, std::move(found.ledger), migration, result);
  });
  return result;
}

}  // namespace serac::hive
