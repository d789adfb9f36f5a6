#include "render/why/why_report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/arithmetic.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "render/json/json_writer.h"
#include "render/text/short_name.h"
#include "trace/model/request.h"

namespace stint {
namespace {

constexpr int kWhySchemaVersion = 1;

struct CauseWords {
  std::string_view name;
  std::string_view phrase;  // The scope's name follows it.
  std::string_view advice = {};
};

CauseWords WordsFor(Cause cause) {
  switch (cause) {
    case Cause::kCompute:
      return {"compute", "computing in"};
    case Cause::kMoreCalls:
      return {"more_calls", "more calls of"};
    case Cause::kPageFaults:
      return {"page_faults", "page faults in"};
    case Cause::kNoCpu:
      return {"no_cpu", "ready to run but without a core, most of all in"};
    case Cause::kLock:
      return {"lock", "waiting for a lock in"};
    case Cause::kIo:
      return {"io", "waiting for a read or write in"};
    case Cause::kSleep:
      return {"sleep", "sleeping in"};
    case Cause::kBlocked:
      return {"blocked", "blocked in"};
    case Cause::kQueued:
      return {"queued", "queued before"};
    case Cause::kGc:
      return {"gc", "collecting garbage in",
              "make fewer objects, or call gc.freeze() once the program has started"};
    case Cause::kGil:
      return {"gil", "waiting for the GIL in",
              "move the other threads' Python work to processes, or to code that releases the GIL"};
    case Cause::kHost:
      return {
          "host", "the host was in",
          "make that code faster, or run it ahead on another thread, as a prefetching loader does"};
    case Cause::kLaunchBound:
      return {
          "launch_bound", "short gaps between tiny kernels, launched in",
          "launch fewer and larger kernels: fuse them, capture a graph, or raise the batch size"};
    case Cause::kSync:
      return {
          "sync", "the host had waited for the device in",
          "read results less often or a step later, and copy from pinned memory without blocking"};
    case Cause::kDependency:
      return {"dependency", "launched work was kept waiting, from",
              "start any copy earlier, on a stream of its own. Else look for an event that its "
              "stream waits for, another process on the device, or work that the trace lacks"};
    case Cause::kCommunication:
      return {
          "communication", "communication that no computing hid, from",
          "start it earlier or send less. It includes waiting for other ranks, so compare them"};
    case Cause::kStraggler:
      return {"straggler", "waiting for a rank that was in",
              "even out the ranks' work, or check that rank's machine"};
  }
  return {};
}

constexpr size_t kWidestInSentence = 100;

std::string NameInSentence(std::string_view name, size_t width = kWidestInSentence) {
  return Abbreviate(Printable(name), width);
}

std::string_view PhraseOf(const Finding& finding, std::string_view subject) {
  if (finding.is_copy) return "the device was held up by";
  if (!finding.is_measured && finding.cause == Cause::kCompute) return "computing or waiting in";
  if (!finding.is_measured && finding.cause == Cause::kBlocked)
    return "blocked or without a core in";
  if (finding.cause == Cause::kQueued && finding.where == subject)
    return "queued, with nobody working on";
  return WordsFor(finding.cause).phrase;
}

std::string ExamplesAsText(const Explanation& explanation, const Finding& finding,
                           const ReportCommands& commands) {
  const std::vector<Example>& examples = finding.examples;
  const Example& first = examples.front();
  const std::string command = CommandThatShows(first, commands);
  if (explanation.tail) {
    return fmt::format("such as {} {}: {}",
                       first.is_finished ? "this call of" : "this call, still open after",
                       FormatDuration(first.duration_ns), command);
  }
  std::vector<std::string> stretches;
  stretches.reserve(examples.size());
  for (const Example& each : examples) {
    stretches.push_back(fmt::format("{} {} {}", FormatDuration(each.duration_ns),
                                    finding.starts_at_launch ? "launched at" : "at",
                                    FormatDuration(each.start_ns)));
  }
  return fmt::format("longest: {}\n       see: {}", fmt::join(stretches, ", "), command);
}

std::string ExplanationAsText(const Explanation& explanation, const ReportCommands& commands) {
  std::string text = HeadlineOf(explanation) + '\n';
  const std::string work = explanation.work.empty() ? "" : WorkOf(explanation) + '\n';
  if (explanation.ns <= 0) return text + work;
  const auto percent = [&](int64_t ns) { return ScaledRatio(ns, explanation.ns, 100); };
  std::set<Cause> advised;
  for (const Finding& finding : explanation.findings) {
    const std::string cost = CostOf(explanation, finding);
    text += fmt::format("{:4}%  {}{}\n", percent(finding.ns), cost.empty() ? "" : cost + ": ",
                        SentenceOf(finding, explanation.subject));
    if (!finding.examples.empty())
      text += fmt::format("       {}\n", ExamplesAsText(explanation, finding, commands));
    if (!AdviceOn(finding.cause).empty() && advised.insert(finding.cause).second)
      text += fmt::format("       what usually helps: {}\n", AdviceOn(finding.cause));
  }
  if (const int64_t rest = percent(explanation.unexplained_ns()); rest > 0) {
    text += fmt::format(
        "{:4}%  {}{}\n", rest, explanation.rest.empty() ? "not explained" : explanation.rest,
        explanation.findings.empty() && explanation.rest.empty() ? ": nothing stands out from noise"
                                                                 : "");
  }
  return text + work;
}

std::string DetailInJson(const Finding& finding) {
  if (finding.condition.empty()) return finding.detail;
  const std::string rest = finding.detail.empty() ? "" : ", " + finding.detail;
  return (finding.blames_argument ? "" : "only where ") + finding.condition + rest;
}

void PutSlowerCalls(const Explanation& explanation, JsonWriter& json) {
  if (explanation.tail && explanation.tail->slower_calls != 0)
    json.Member("without_slowest", explanation.tail->slower_calls);
}

void PutFinding(const Explanation& explanation, const Finding& finding,
                const ReportCommands& commands, JsonWriter& json) {
  const std::string_view cause = WordsFor(finding.cause).name;
  json.NewLine().BeginObject().Member("subject", explanation.subject);
  PutSlowerCalls(explanation, json);
  json.Member("cause", finding.blames_argument ? "argument" : cause);
  json.Member("where", finding.where).Member("detail", DetailInJson(finding));
  json.Member("ns", finding.ns).Member("share", Share{finding.ns, explanation.ns});
  json.Member("how", ValueOrAbsent(finding.blames_argument, cause));
  json.Member("location", ValueOrAbsent(!finding.location.empty(), finding.location));
  json.Member("measured", finding.is_measured);
  json.Member("step_share",
              ValueOrAbsent(explanation.steps != 0, Share{finding.ns, explanation.steps_ns}));
  json.Member("advice", ValueOrAbsent(!AdviceOn(finding.cause).empty(), AdviceOn(finding.cause)));
  const auto put = [&](const Example& example) {
    json.BeginObject().Member("start_ns", example.start_ns);
    json.Member("duration_ns", example.duration_ns).Member("finished", example.is_finished);
    json.Member("command", CommandThatShows(example, commands)).EndObject();
  };
  if (!finding.examples.empty()) {
    json.Key("example");
    put(finding.examples.front());
  }
  if (finding.examples.size() > 1) {
    json.Key("more_examples").BeginArray();
    std::for_each(finding.examples.begin() + 1, finding.examples.end(), put);
    json.EndArray();
  }
  json.EndObject();
}

}  // namespace

std::string_view CauseName(Cause cause) { return WordsFor(cause).name; }
std::string_view AdviceOn(Cause cause) { return WordsFor(cause).advice; }

std::string ShellWord(std::string_view word) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:,@%";
  if (!word.empty() && word.find_first_not_of(kPlain) == std::string_view::npos)
    return std::string(word);
  const bool is_printable = Printable(word) == word;
  std::string quoted = is_printable ? "'" : "$'";
  for (const char letter : word) {
    if (is_printable) {
      quoted += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
    } else if (kPlain.find(letter) != std::string_view::npos) {
      quoted += letter;
    } else {
      quoted += fmt::format("\\x{:02x}", static_cast<unsigned char>(letter));
    }
  }
  return quoted + '\'';
}

std::string CostOf(const Explanation& explanation, const Finding& finding) {
  const int64_t ns = finding.ns;
  if (explanation.tail) return "";
  if (explanation.steps == 0) return FormatDuration(ns);
  // A mean over the steps would make a single stall look like a habit.
  if (explanation.steps == 1 ||
      (!finding.examples.empty() && finding.examples.front().duration_ns > ns / 4 * 3)) {
    return fmt::format("{}, {} of the {} time", FormatDuration(ns),
                       FormatShare(ns, explanation.steps_ns),
                       explanation.spans_gaps ? "loop's" : "steps'");
  }
  return fmt::format(
      "{} a step, {} of {}", FormatDuration(ns / static_cast<int64_t>(explanation.steps)),
      FormatShare(ns, explanation.steps_ns), explanation.spans_gaps ? "the loop" : "it");
}

std::string WorkOf(const Explanation& explanation) {
  constexpr size_t kWidestKernel = 50;
  std::vector<NameToFit> names;
  names.reserve(explanation.work.size());
  for (const auto& [name, ns] : explanation.work) names.push_back({name, kWidestKernel});
  std::vector<std::string> work = DistinctShortNames(names);
  for (size_t i = 0; i < work.size(); ++i)
    work[i] += fmt::format(" ({})", FormatShare(explanation.work[i].second, explanation.work_ns));
  return work.empty() ? "" : fmt::format("Its costliest work: {}.", fmt::join(work, ", "));
}

std::string CommandThatShows(const Example& example, const ReportCommands& commands) {
  std::string command;
  for (const std::string& word : commands[example.recording]) command += ShellWord(word) + ' ';
  command += "--tree";
  if (example.request != 0)
    return command + fmt::format(" --where {}={}", kRequestKey, example.request);
  if (example.thread) command += fmt::format(" --thread {}", *example.thread);
  // Rounded outwards to microseconds, so that the call lies strictly inside.
  if (example.start_ns > 1000)
    command += fmt::format(" --from {}us", (example.start_ns - 1) / 1000);
  const int64_t end_ns = SaturatingAdd(example.start_ns, example.duration_ns);
  if (example.is_finished) command += fmt::format(" --to {}us", end_ns / 1000 + 1);
  return command;
}

std::string SentenceOf(const Finding& finding, std::string_view subject) {
  std::string text(PhraseOf(finding, subject));
  text += finding.where.empty() ? " unmarked or scattered code"
                                : fmt::format(" \"{}\"", NameInSentence(finding.where));
  if (!finding.location.empty()) text += fmt::format(" ({})", NameInSentence(finding.location));
  if (!finding.detail.empty()) text += ", " + NameInSentence(finding.detail, 3 * kWidestInSentence);
  if (!finding.condition.empty()) text += ", only where " + NameInSentence(finding.condition);
  return text;
}

std::string HeadlineOf(const Explanation& explanation) {
  std::string subject = NameInSentence(explanation.subject);
  if (!explanation.tail) return fmt::format("{}: {}", subject, Printable(explanation.headline));
  const Tail& tail = *explanation.tail;
  if (tail.slower_calls != 0)
    subject += ", without its " + FormatQuantity(tail.slower_calls, "slowest call");
  if (tail.slow_calls == 0) {
    return fmt::format("{}: none of its {} is much slower than a typical one, which takes {}.",
                       subject, FormatQuantity(tail.calls, "call"),
                       FormatDuration(tail.typical_ns));
  }
  const bool is_share_clear = tail.slow_calls >= 10 && tail.slow_calls >= tail.calls / 1000;
  const std::string slowest =
      is_share_clear
          ? FormatShare(static_cast<int64_t>(tail.slow_calls), static_cast<int64_t>(tail.calls))
          : fmt::format("{} of {}", FormatCount(tail.slow_calls), FormatCount(tail.calls));
  return fmt::format("{}: the slowest {} take{} {}, and a typical one {}. Of the difference:",
                     subject, slowest, tail.slow_calls == 1 ? "s" : "",
                     FormatDuration(tail.slow_ns), FormatDuration(tail.typical_ns));
}

std::string DiagnosisAsText(const Diagnosis& diagnosis, const ReportCommands& commands) {
  std::vector<std::string> paragraphs;
  paragraphs.reserve(diagnosis.explanations.size() + 2);
  for (const Explanation& explanation : diagnosis.explanations)
    paragraphs.push_back(ExplanationAsText(explanation, commands));
  if (paragraphs.empty()) paragraphs.emplace_back("No slow calls stand out from noise.\n");
  std::string notices;
  for (const std::string& notice : diagnosis.notices) notices += Printable(notice) + '\n';
  if (!notices.empty()) paragraphs.push_back(std::move(notices));
  return fmt::format("{}", fmt::join(paragraphs, "\n"));
}

std::string DiagnosisAsJson(const Diagnosis& diagnosis, const ReportCommands& commands) {
  JsonWriter json;
  json.BeginObject().Member("schema_version", kWhySchemaVersion);
  json.NewLine().Key("findings").BeginArray();
  for (const Explanation& explanation : diagnosis.explanations) {
    for (const Finding& finding : explanation.findings)
      PutFinding(explanation, finding, commands, json);
  }
  json.EndArray().NewLine().Key("subjects").BeginArray();
  for (const Explanation& explanation : diagnosis.explanations) {
    json.NewLine().BeginObject().Member("name", explanation.subject);
    PutSlowerCalls(explanation, json);
    if (const std::optional<Tail>& tail = explanation.tail) {
      json.Member("calls", tail->calls).Member("slow_calls", tail->slow_calls);
      json.Member("slow_ns", ValueOrAbsent(tail->slow_calls != 0, tail->slow_ns));
      json.Member("typical_ns", tail->typical_ns);
    } else {
      json.Member("headline", explanation.headline);
      json.Member("steps", ValueOrAbsent(explanation.steps != 0, explanation.steps));
    }
    json.Member("ns", explanation.ns);
    json.Member("unexplained_ns", explanation.unexplained_ns()).EndObject();
  }
  json.EndArray().NewLine().List("notices", diagnosis.notices);
  return json.EndObject().Take() += '\n';
}

}  // namespace stint
