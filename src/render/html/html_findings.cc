#include "render/html/html_findings.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <string>

#include "analysis/why/diagnose.h"
#include "analysis/why/slow_calls.h"
#include "base/error.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "render/why/why_report.h"

namespace stint::html {
namespace {

// A condition is a key, a sign and a value.
void NoteOrHideValue(std::string& condition, bool keeps_arguments, PageWriter& page) {
  const size_t sign = condition.find_first_of("=<>");
  if (sign == std::string::npos) return;
  if (keeps_arguments) return page.NoteArgument(std::string_view(condition).substr(0, sign));
  condition.replace(sign, std::string::npos, " has certain values");
}

void PutExamples(const Explanation& explanation, const Finding& finding, MomentList& moments,
                 PageWriter& page) {
  // More for every finding would leave no room for other moments.
  const size_t most = &finding == &explanation.findings.front() ? 3 : 1;
  constexpr size_t kWidestTitle = 70;
  page.json().Key("examples").BeginArray();
  for (size_t i = 0; i < std::min(finding.examples.size(), most); ++i) {
    const Example& example = finding.examples[i];
    const std::optional<size_t> moment =
        moments.Add(fmt::format("Finding: {}, {}",
                                Abbreviate(SentenceOf(finding, explanation.subject), kWidestTitle),
                                FormatDuration(example.duration_ns)),
                    {{example.recording, example.start_ns, example.duration_ns}});
    if (!moment) continue;
    page.json().BeginObject();
    page.Member("moment", *moment);
    page.Member("duration_ns", example.duration_ns);
    page.json().EndObject();
  }
  page.json().EndArray();
}

void PutExplanation(const Explanation& explanation, MomentList& moments, PageWriter& page) {
  JsonWriter& json = page.json();
  json.NewLine().BeginObject();
  page.Member("headline", HeadlineOf(explanation));
  page.Member("unexplained", explanation.ns <= 0
                                 ? Share{0, 1}
                                 : Share{explanation.unexplained_ns(), explanation.ns});
  page.Member("rest", explanation.rest.empty() ? "not explained" : explanation.rest);
  page.Member("work", WorkOf(explanation));
  json.Key("items").BeginArray();
  std::set<Cause> advised;
  for (const Finding& finding : explanation.findings) {
    if (explanation.ns <= 0) break;
    json.BeginObject();
    page.Member("share", Share{finding.ns, explanation.ns});
    page.Member("cost", CostOf(explanation, finding));
    page.Member("sentence", SentenceOf(finding, explanation.subject));
    page.Member("advice", advised.insert(finding.cause).second ? AdviceOn(finding.cause) : "");
    page.Member("where", finding.where);
    PutExamples(explanation, finding, moments, page);
    json.EndObject();
  }
  json.EndArray().EndObject();
}

}  // namespace

Diagnosis DiagnoseOrSayWhyNot(const std::vector<NamedSource>& sources, const Narrowing& narrowing) {
  try {
    Diagnosis diagnosis = HasAllDeviceWork(narrowing) ? Diagnose(sources, std::nullopt)
                                                      : ExplainSlowCalls(sources, std::nullopt);
    if (diagnosis.explanations.empty())
      diagnosis.notices.insert(diagnosis.notices.begin(), "No slow calls stand out from noise.");
    return diagnosis;
  } catch (const Failure& failure) {
    return {{}, {fmt::format("No cause was sought: {}.", failure.what())}};
  }
}

void PutFindings(Diagnosis diagnosis, bool keeps_arguments, MomentList& moments, PageWriter& page) {
  page.json().NewLine().Key("findings").BeginArray();
  for (Explanation& explanation : diagnosis.explanations) {
    for (Finding& finding : explanation.findings)
      NoteOrHideValue(finding.condition, keeps_arguments, page);
    PutExplanation(explanation, moments, page);
  }
  page.json().EndArray();
  page.PutTexts("finding_notes", diagnosis.notices);
}

}  // namespace stint::html
