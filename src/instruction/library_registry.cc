#include "instruction/library_registry.h"

#include <fmt/core.h>

#include "device/backend_registry.h"

namespace stint {
namespace {

// By device type and name.
auto& Factories() {
  static auto* const kFactories =
      new BackendRegistry<std::pair<std::string, std::string>, LibraryCallFactory>;
  return *kFactories;
}

[[noreturn]] void RefuseUnregistered(const std::string& device_type) {
  std::string hint;
  for (const auto& [type, name] : Factories().Keys()) {
    if (type == device_type) hint += (hint.empty() ? ", which has " : ", ") + name;
  }
  if (hint.empty() && device_type == kCuda)
    hint = ": link stint::cuda, built with cuBLAS and cuDNN";
  throw Error(ErrorCode::kUnavailable,
              fmt::format("no such library call is registered for device type \"{}\"{}",
                          device_type, hint));
}

}  // namespace

void RegisterLibraryCall(const std::string& device_type, const std::string& name,
                         LibraryCallFactory factory) {
  Factories().Add({device_type, name}, std::move(factory),
                  fmt::format(R"(library call "{}" for device type "{}")", name, device_type));
}

bool HasLibraryCall(const std::string& device_type, const std::string& name) {
  return Factories().Find({device_type, name}) != nullptr;
}

std::unique_ptr<LibraryCall> MakeLibraryCall(const LibraryCallSpec& spec) {
  const LibraryCallFactory* const factory = Factories().Find({spec.place.type, spec.name});
  if (factory == nullptr) RefuseUnregistered(spec.place.type);
  std::unique_ptr<LibraryCall> call = (*factory)(spec);
  if (!call) throw Error(ErrorCode::kPreconditionNotMet, "its factory made no call");
  return call;
}

}  // namespace stint
