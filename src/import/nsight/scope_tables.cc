// NVTX's events become the scopes that `stint run` makes of them, with the same arguments.
#include <fmt/core.h>

#include <utility>

#include "base/text/text.h"
#include "import/nsight/reading.h"
#include "import/producers/categories.h"
#include "import/producers/torch_nvtx.h"

namespace stint::nsight {
namespace {

class ScopeReader {
 public:
  explicit ScopeReader(Reading& reading) : reading_(reading), trace_(reading.trace) {}

  void Read() {
    ReadNvtxNames();
    ReadNvtxEvents();
    for (const std::string_view table : kMpiTables) ReadMpiCalls(table);
  }

 private:
  struct NvtxRows : Rows {
    explicit NvtxRows(Database& database) : Rows(database, kNvtxTable) {}

    const Column type = Optional("eventType");
    const Column thread = Optional("globalTid");
    const Column text = Optional("text");
    const Column text_id = Optional("textId");
    const Column domain = Optional("domainId");
    const Column category = Optional("category");
  };
  // At most one of them is set in a row.
  struct PayloadColumns {
    explicit PayloadColumns(Rows& rows)
        : unsigned_numbers{rows.Optional("uint64Value"), rows.Optional("uint32Value")},
          signed_numbers{rows.Optional("int64Value"), rows.Optional("int32Value")},
          reals{rows.Optional("doubleValue"), rows.Optional("floatValue")},
          json(rows.Optional("jsonText")) {}

    std::array<Rows::Column, 2> unsigned_numbers;
    std::array<Rows::Column, 2> signed_numbers;
    std::array<Rows::Column, 2> reals;
    Rows::Column json;
  };
  using Domain = std::pair<Process, int64_t>;

  static Domain DomainOf(const NvtxRows& rows) {
    return {ProcessOf(rows.Integer(rows.thread).value_or(0)),
            rows.Integer(rows.domain).value_or(0)};
  }

  std::string TextOf(const NvtxRows& rows) const {
    const std::string_view own = rows.Text(rows.text).value_or("");
    return own.empty() ? std::string(reading_.strings.Find(rows.Integer(rows.text_id)))
                       : StorableText(own);
  }

  // This is a pass of its own, since a name may come after its first use.
  void ReadNvtxNames() {
    constexpr size_t kMaxNameBytes = 256;  // Many events repeat it.
    NvtxRows rows(reading_.database);
    while (rows.Next()) {
      const NvtxKind kind = NvtxKindOf(rows.Integer(rows.type));
      if (IsEvent(kind) || kind == NvtxKind::kOther) continue;
      std::string name = TextOf(rows);
      name.resize(CutToLimit(name, kMaxNameBytes, name.data()).size());
      if (kind == NvtxKind::kDomain) {
        domains_[DomainOf(rows)] = std::move(name);
      } else if (kind == NvtxKind::kCategory) {
        categories_[{DomainOf(rows), rows.Integer(rows.category).value_or(0)}] = std::move(name);
      } else {
        reading_.threads.NameThread(reading_.KeyOf(rows.Integer(rows.thread).value_or(0)), name);
      }
    }
  }

  void ReadNvtxEvents() {
    NvtxRows rows(reading_.database);
    const Rows::Column start = rows.Required("start");
    const Rows::Column end = rows.Required("end");
    std::optional<PayloadColumns> payload;
    if (reading_.keeps_arguments) payload.emplace(rows);
    while (rows.Next()) {
      const NvtxKind kind = NvtxKindOf(rows.Integer(rows.type));
      const GlobalId thread = rows.Integer(rows.thread).value_or(0);
      if (!IsEvent(kind) || !reading_.part.Has(thread)) continue;
      ImportedEvent* const event = AddEvent(thread, kind, rows.Integer(start), rows.Integer(end));
      if (event == nullptr) continue;

      const std::string text = TextOf(rows);
      const TorchNvtxText parts = SplitTorchNvtxText(text);
      const auto domain = domains_.find(DomainOf(rows));
      event->site =
          trace_
              .SiteOf(domain == domains_.end() ? parts.name
                                               : fmt::format("{}:{}", domain->second, parts.name),
                      TypeOfUncategorized(parts.name))
              .index;
      if (parts.shapes) {
        trace_.details.AddArgument(kOpTypeKey, {parts.name, JsonToken::kString});
        trace_.details.AddArgument(kInputShapesKey, {*parts.shapes, JsonToken::kNested});
      }
      if (payload) {
        PutCategory(rows);
        PutPayload(rows, *payload);
      }
      event->details = trace_.details.Keep();
    }
  }

  void PutNumber(std::string_view key, const std::string& number) {
    trace_.details.AddArgument(key, {number, JsonToken::kNumber});
  }

  void PutCategory(const NvtxRows& rows) {
    const int64_t category = rows.Integer(rows.category).value_or(0);
    if (category == 0) return;
    const auto named = categories_.find({DomainOf(rows), category});
    if (named == categories_.end()) return PutNumber("category", std::to_string(category));
    trace_.details.AddArgument("category", {named->second, JsonToken::kString});
  }

  void PutPayload(const Rows& rows, const PayloadColumns& columns) {
    for (const Rows::Column column : columns.unsigned_numbers) {
      if (const std::optional<int64_t> bits = rows.Integer(column)) {
        return PutNumber("payload", std::to_string(static_cast<uint64_t>(*bits)));
      }
    }
    for (const Rows::Column column : columns.signed_numbers) {
      if (const std::optional<int64_t> number = rows.Integer(column)) {
        return PutNumber("payload", std::to_string(*number));
      }
    }
    for (const Rows::Column column : columns.reals) {
      if (const std::optional<double> number = rows.Real(column)) {
        return PutNumber("payload", fmt::format("{:.17e}", *number));
      }
    }
    if (const std::optional<std::string_view> json = rows.Text(columns.json)) {
      trace_.details.AddArgument("payload", {StorableText(*json), JsonToken::kString});
    }
  }

  void ReadMpiCalls(std::string_view table) {
    Rows rows(reading_.database, table);
    const Rows::Column start = rows.Required("start");
    const Rows::Column end = rows.Required("end");
    const Rows::Column name = rows.Required("textId");
    const Rows::Column tid = rows.Optional("globalTid");
    // A call such as MPI_Waitall has a row for each of its requests.
    std::map<GlobalId, std::optional<int64_t>> last_begins;
    while (rows.Next()) {
      const GlobalId thread = rows.Integer(tid).value_or(0);
      const std::optional<int64_t> begin_ns = rows.Integer(start);
      if (!reading_.part.Has(thread)) continue;
      if (begin_ns && std::exchange(last_begins[thread], begin_ns) == begin_ns) continue;
      if (ImportedEvent* event = AddEvent(thread, NvtxKind::kPushed, begin_ns, rows.Integer(end))) {
        event->site = trace_.SiteOf(reading_.strings.Find(rows.Integer(name))).index;
      }
    }
  }

  // Null if its times are impossible. The caller gives it a site.
  ImportedEvent* AddEvent(GlobalId thread, NvtxKind kind, std::optional<int64_t> begin_ns,
                          std::optional<int64_t> end_ns) {
    if (kind == NvtxKind::kMark) end_ns = begin_ns;
    // Old versions have no nulls, and write 0 for a range that had not ended.
    if (end_ns == 0 && begin_ns > 0) end_ns.reset();
    if (!begin_ns || end_ns.value_or(*begin_ns) < *begin_ns) {
      ++trace_.tally.dropped;
      return nullptr;
    }
    const uint32_t index = reading_.ThreadOf(thread);
    ImportedEvent& event = trace_.threads[index].events.emplace_back();
    event.begin_ns = *begin_ns;
    event.end_ns = end_ns.value_or(*begin_ns);
    event.kind = kind == NvtxKind::kMark      ? ImportedEvent::kInstant
                 : kind == NvtxKind::kStarted ? ImportedEvent::kAsync
                                              : ImportedEvent::kScope;
    if (!end_ns) event.outcome = Outcome::kUnfinished;
    return &event;
  }

  Reading& reading_;
  ImportedTrace& trace_;
  std::map<Domain, std::string> domains_;
  std::map<std::pair<Domain, int64_t>, std::string> categories_;
};

}  // namespace

void ReadScopes(Reading& reading) { ScopeReader(reading).Read(); }

}  // namespace stint::nsight
