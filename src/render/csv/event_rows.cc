#include "render/csv/event_rows.h"

#include <fmt/core.h>

#include <charconv>

#include "render/csv/csv_text.h"
#include "render/json/json_text.h"
#include "render/timeline/op_arguments.h"

namespace stint {
namespace {

constexpr std::string_view kEventColumns =
    "id,parent_id,depth,kind,name,type,begin_ns,end_ns,duration_ns,self_ns,"
    "pid,process,thread_id,tid,thread,device,stream,correlation,args";

// Readers guess from the first rows whether a file uses quotes, so text always has them.
std::string QuotedCsvText(std::string_view text) {
  const std::string field = CsvText(text);
  return !field.empty() && field.front() == '"' ? field : '"' + field + '"';
}

// A column is followed by its comma.
template <typename Integer>
void PutColumn(ByteWriter& text, std::optional<Integer> value) {
  constexpr size_t kMaxDigits = 20;
  char* out = text.Reserve(kMaxDigits + 1);
  if (value) out = std::to_chars(out, out + kMaxDigits, *value).ptr;
  *out = ',';
  text.Commit(out + 1);
}

std::optional<uint64_t> Unless(uint64_t none, uint64_t value) {
  return value == none ? std::nullopt : std::optional(value);
}

void PutTimeColumns(ByteWriter& text, const EventRows::Times& times) {
  PutColumn<int64_t>(text, times.begin_ns);
  PutColumn(text, times.end_ns);
  PutColumn(text,
            times.end_ns ? std::optional(Elapsed(times.begin_ns, *times.end_ns)) : std::nullopt);
  PutColumn(text, times.self_ns);
}

void PutArgumentColumn(ByteWriter& text, ArgumentList args) {
  if (args.empty()) return;
  std::string json;
  for (const auto& [key, value] : args) {
    json += fmt::format("{}{}:{}", json.empty() ? '{' : ',', JsonString(key), JsonValue(value));
  }
  text.Append(CsvText(json + '}'));
}

}  // namespace

EventRows::EventRows(ByteOutput& output) : output_(output) {
  text_.Append(kEventColumns);
  EndRow();
}

std::string EventRows::ThreadColumns(const ThreadInfo& thread, std::string_view process) {
  if (thread.id == 0 && thread.name.empty()) return fmt::format(",,,{},,", thread.os_id);
  return fmt::format("{},{},{},{},{},", thread.pid, QuotedCsvText(process), thread.id, thread.os_id,
                     QuotedCsvText(thread.name));
}

std::string EventRows::OpColumns(const OpRecord& op) {
  ByteWriter text;
  text.Append(fmt::format("{},{},,", KindName(op.kind), QuotedCsvText(op.site->name)));
  PutTimeColumns(text, {op.begin_ns, op.end_ns, std::nullopt});
  text.Append(fmt::format(",,,,,{},", QuotedCsvText(op.device->name)));
  PutColumn(text, Unless(DeviceOp::kNoStream, op.stream));
  PutColumn(text, Unless(0, op.correlation));
  PutArgumentColumn(text, OpArguments(op));
  return std::string(text.view());
}

void EventRows::PutPlace(const Place& place) {
  PutColumn<uint64_t>(text_, place.id);
  PutColumn(text_, Unless(0, place.parent_id));
  PutColumn(text_, place.depth);
}

void EventRows::PutHost(std::string_view kind, const Site& site, const Times& times,
                        std::string_view thread, uint64_t correlation, ArgumentList args) {
  text_.Append(kind);
  text_.Append(site_columns_.Get(
      site, [&] { return fmt::format(",{},{},", QuotedCsvText(site.name), TypeName(site.type)); }));
  PutTimeColumns(text_, times);
  text_.Append(thread);
  text_.Append(",,");
  PutColumn(text_, Unless(0, correlation));
  PutArgumentColumn(text_, args);
  EndRow();
}

void EventRows::PutOp(std::string_view columns) {
  text_.Append(columns);
  EndRow();
}

// It has every integer that a scope has, since one empty field makes pandas read floats.
void EventRows::PutNotice(std::string_view sentence, int64_t time_ns, uint32_t pid) {
  text_.Append(fmt::format("notice,{},,", QuotedCsvText(sentence)));
  PutTimeColumns(text_, {time_ns, time_ns, 0});
  text_.Append(fmt::format("{},,0,0,,,,,", pid));
  EndRow();
}

void EventRows::Flush() {
  output_.Write(text_.view());
  text_.Clear();
}

void EventRows::EndRow() {
  constexpr size_t kFlushBytes = size_t{256} << 10;
  text_.Append("\r\n");
  if (text_.size() >= kFlushBytes) Flush();
}

}  // namespace stint
