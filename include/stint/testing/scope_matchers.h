// gMock matchers for a Profile and its spans. A failure prints the profile's tree of calls.
#pragma once

#include <algorithm>
#include <ostream>
#include <string>
#include <vector>

#include "stint/arg.h"
#include "stint/detail/matching.h"
#include "stint/profile.h"

namespace stint {

inline void PrintTo(const Profile& profile, std::ostream* out) {
  *out << '\n' << profile.Report({ReportFormat::kText, ReportView::kTree});
  if (!profile.DeviceOps().empty())
    *out << profile.Report({ReportFormat::kText, ReportView::kKernels});
}

inline void PrintTo(const Span& span, std::ostream* out) {
  *out << "'" << span.name << "' of " << span.wall_ns << " ns";
  if (span.parent != nullptr) *out << " in '" << span.parent->name << "'";
  for (const auto& [key, value] : span.args) {
    *out << ", " << key << " = ";
    std::visit([out](const auto& held) { *out << ::testing::PrintToString(held); }, value);
  }
}

namespace detail {

inline bool IsOrIsInside(const Span* span, const std::string& name) {
  while (span != nullptr && span->name != name) span = span->parent;
  return span != nullptr;
}

// A count means nothing if scopes are missing, or were never looked for.
inline bool IsWhole(const Profile& profile, bool needs_spans) {
  if (!profile.status().ok()) return CannotTell(profile.status().message());
  if (profile.incomplete()) return CannotTell("the recording is incomplete");
  if (profile.dropped() != 0) return CannotTell("the ring has overwritten scopes");
  return !needs_spans || !profile.Spans().empty() || profile.Scopes().empty() ||
         CannotTell("the recording kept statistics, and no spans");
}

}  // namespace detail

namespace testing {

using ProfileMatcher = ::testing::Matcher<const Profile&>;
using SpanMatcher = ::testing::Matcher<const Span&>;

// The finished calls of this name. It fails on an incomplete recording.
inline ProfileMatcher ScopeCalls(const std::string& name,
                                 const ::testing::Matcher<int64_t>& calls) {
  return detail::Check<Profile>(
      "has a number of calls of '" + name + "' that " + detail::Describe(calls),
      [=](const Profile& profile, ::testing::MatchResultListener& why) {
        if (!detail::IsWhole(profile, /*needs_spans=*/false)) return false;
        why << "where it has " << profile.Scope(name).calls;
        return calls.Matches(static_cast<int64_t>(profile.Scope(name).calls));
      });
}

// In nanoseconds: ScopePercentile("request", 0.99, Lt(5'000'000)). It fails, even under Not(), if
// no such scope has finished.
inline ProfileMatcher ScopePercentile(const std::string& name, double p,
                                      const ::testing::Matcher<int64_t>& ns) {
  return detail::Check<Profile>(
      "has a percentile " + ::testing::PrintToString(p) + " of '" + name + "' that " +
          detail::Describe(ns),
      [=](const Profile& profile, ::testing::MatchResultListener& why) {
        if (!detail::IsWhole(profile, /*needs_spans=*/false)) return false;
        const std::optional<int64_t> found = profile.PercentileNs(name, p);
        if (!found) {
          return detail::CannotTell("no call of '" + name +
                                    "' has finished, or the percentile is not from 0 to 1");
        }
        why << "where it is " << *found;
        return ns.Matches(*found);
      });
}

// Some span of this name matches:
//
//   HasScope("parse", AllOf(Inside("compile"), WithArg("tokens", 12)))
inline ProfileMatcher HasScope(const std::string& name, const SpanMatcher& span = ::testing::_) {
  return detail::Check<Profile>(
      "has a scope '" + name + "' that " + detail::Describe(span),
      [=](const Profile& profile, ::testing::MatchResultListener& why) {
        constexpr size_t kListed = 10;
        const std::vector<const Span*> spans = profile.Spans(name);
        if (std::any_of(spans.begin(), spans.end(),
                        [&](const Span* each) { return span.Matches(*each); })) {
          return true;
        }
        if (!detail::IsWhole(profile, /*needs_spans=*/true)) return false;
        why << "where the spans of that name are " << spans.size();
        for (size_t i = 0; i < std::min(spans.size(), kListed); ++i) {
          why << "\n  " << ::testing::PrintToString(*spans[i]);
        }
        return false;
      });
}

// The kernels that match a pattern, and were launched or captured inside scopes of this name. The
// recording needs Options::gpu, and the kernels must have finished.
inline ProfileMatcher KernelsLaunched(const std::string& scope, const std::string& pattern,
                                      const ::testing::Matcher<int64_t>& count) {
  return detail::Check<Profile>(
      "has a number of kernels '" + pattern + "' in '" + scope + "' that " +
          detail::Describe(count),
      [=, names = detail::NamePattern(pattern)](const Profile& profile,
                                                ::testing::MatchResultListener& why) {
        if (!detail::IsWhole(profile, /*needs_spans=*/true) || !detail::IsUsable(names))
          return false;
        if (!profile.traced_devices())
          return detail::CannotTell("the recording lacks Options::gpu");
        const std::vector<DeviceSpan>& spans = profile.DeviceSpans();
        const int64_t found =
            std::count_if(spans.begin(), spans.end(), [&](const DeviceSpan& span) {
              return span.kind == DeviceOpKind::kKernel && names.Matches(span.name) &&
                     (detail::IsOrIsInside(span.launch, scope) ||
                      detail::IsOrIsInside(span.captured_under, scope));
            });
        why << "where it has " << found;
        return count.Matches(found);
      });
}

inline SpanMatcher ChildOf(const std::string& name) {
  return detail::Check<Span>("is a child of '" + name + "'", [=](const Span& span, auto& /*why*/) {
    return span.parent != nullptr && span.parent->name == name;
  });
}

// At any depth.
inline SpanMatcher Inside(const std::string& name) {
  return detail::Check<Span>("is inside '" + name + "'", [=](const Span& span, auto& /*why*/) {
    return detail::IsOrIsInside(span.parent, name);
  });
}

// The value is a bool, a number or a string, as it was given to the scope.
template <typename T>
SpanMatcher WithArg(const std::string& key, const T& value) {
  ArgValue expected;
  if constexpr (std::is_floating_point_v<T>) {
    expected = static_cast<double>(value);
  } else if constexpr (std::is_same_v<T, bool>) {
    expected = value;
  } else if constexpr (std::is_integral_v<T>) {
    const auto number = static_cast<int64_t>(value);
    expected = std::is_signed_v<T> || number >= 0 ? ArgValue(number)
                                                  : ArgValue(static_cast<uint64_t>(value));
  } else {
    expected = std::string(detail::ToView(value));
  }
  return detail::Check<Span>("has the argument " + key + " = " + ::testing::PrintToString(value),
                             [key, expected](const Span& span, auto& /*why*/) {
                               const auto arg = span.args.find(key);
                               return arg != span.args.end() && arg->second == expected;
                             });
}

}  // namespace testing
}  // namespace stint
