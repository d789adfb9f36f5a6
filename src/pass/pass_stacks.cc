// Each thread's stacks of contexts and of running passes.

#include <fmt/core.h>
#include <pthread.h>
#include <stint/detail/pass_state.h>
#include <stint/error.h>
#include <stint/pass_instrument.h>

#include <mutex>
#include <new>
#include <utility>

#include "pass/pass_text.h"
#include "record/warn.h"

namespace stint {
namespace {

// A pass may rightly run itself on a part of its module, so only deep nesting shows a cycle.
constexpr size_t kMaxPrerequisiteNesting = 100;

}  // namespace

STINT_THREAD_LOCAL detail::RunningPass* detail::running_pass = nullptr;
STINT_THREAD_LOCAL detail::ContextLink* detail::innermost_context = nullptr;

void detail::PushContext(ContextLink& link) noexcept {
  link.outer = std::exchange(innermost_context, &link);
}

void detail::RemoveContext(const ContextLink& link) noexcept {
  ContextLink** place = &innermost_context;
  while (*place != nullptr && *place != &link) place = &(*place)->outer;
  if (*place != nullptr) *place = link.outer;
}

void detail::RefuseInsidePass(const void* instrument, std::string_view action) {
  for (const RunningPass* pass = running_pass; pass != nullptr; pass = pass->outer) {
    if (pass->instrument != instrument) continue;
    throw Error(ErrorCode::kPreconditionNotMet,
                fmt::format("cannot {} inside the pass {}", action, QuotePass(pass->info->name)));
  }
}

void detail::RefuseEndlessPrerequisite(const PassInfo& prerequisite, const PassInfo& user) {
  size_t nesting = 0;
  for (const RunningPass* pass = running_pass; pass != nullptr; pass = pass->outer) {
    if (pass->info == &prerequisite) ++nesting;
  }
  if (nesting < kMaxPrerequisiteNesting) return;
  throw Error(ErrorCode::kInvalidArgument,
              fmt::format("the pass {} requires {}, which runs it again without end",
                          QuotePass(user.name), QuotePass(prerequisite.name)));
}

std::recursive_mutex& detail::InstrumentMutex() {
  static auto* const kMutex = new std::recursive_mutex;
  // A forked child lacks the thread that may have held it.
  [[maybe_unused]] static const int kAtFork =
      pthread_atfork(nullptr, nullptr, [] { new (kMutex) std::recursive_mutex; });
  return *kMutex;
}

void detail::WarnOfSecondException() noexcept {
  constexpr std::string_view kWhat = "a pass instrument's exit failed during another failure: ";
  try {
    throw;
  } catch (const std::exception& exception) {
    Warn(kWhat, exception.what());
  } catch (...) {
    Warn(kWhat, "it threw something that is not a std::exception");
  }
}

}  // namespace stint
