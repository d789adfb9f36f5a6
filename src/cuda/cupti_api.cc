#include "cuda/cupti_api.h"

#include <dlfcn.h>

#include <algorithm>
#include <type_traits>

#include "cuda/library_search.h"

namespace stint::cuda {
namespace {

constexpr int kBuiltFor = CUDA_VERSION / 1000;

template <typename Function>
Function* DriverFunction(const char* name) {
  void* symbol = dlsym(RTLD_DEFAULT, name);
  if (symbol == nullptr) {
    void* const driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
    if (driver != nullptr) symbol = dlsym(driver, name);
  }
  return reinterpret_cast<Function*>(symbol);
}

// The newest major version of CUDA that the driver serves, or 0. Asking does not initialise CUDA.
int DriverMajor() {
  const auto get_version = DriverFunction<decltype(cuDriverGetVersion)>("cuDriverGetVersion");
  int version = 0;
  return get_version != nullptr && get_version(&version) == CUDA_SUCCESS ? version / 1000 : 0;
}

// The libraries that the driver can serve, best first. Those among Python's packages lead: the
// loader gives a later `import torch` whichever is loaded, and an older one lacks what it needs.
std::vector<std::string> Candidates(int driver_major) {
  const std::vector<std::string> package_folders = PythonPackageFolders();
  std::vector<std::string> in_packages;
  std::vector<std::string> others;
  for (const int major : {kBuiltFor, kBuiltFor == 12 ? 13 : 12}) {
    if (major > driver_major) continue;
    const std::string name = "libcupti.so." + std::to_string(major);
    for (const std::string& packages : package_folders) {
      for (const char* lib : {"nvidia/cu13/lib/", "nvidia/cuda_cupti/lib/", "torch/lib/"}) {
        in_packages.push_back((packages + lib).append(name));
      }
    }
    others.push_back(name);
    if (major == kBuiltFor) others.emplace_back(STINT_TOOLKIT_CUPTI);
  }
  in_packages.insert(in_packages.end(), others.begin(), others.end());
  return in_packages;
}

bool HasPyTorch() {
  const std::vector<std::string> paths = LoadedLibraries();
  return std::any_of(paths.begin(), paths.end(), [](const std::string& path) {
    return path.find("/libtorch_cpu.so") != std::string::npos;
  });
}

}  // namespace

// The driver is checked first. Without one that it can use, CUPTI 13.2 overflows the stack in any
// call, even the one for its version.
std::string CuptiApi::Load() {
  if (version != 0) return {};
  const int driver_major = DriverMajor();
  current_context = DriverFunction<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
  if (driver_major == 0 || current_context == nullptr) return "there is no NVIDIA driver";
  const std::string driver = "the driver is for CUDA " + std::to_string(driver_major);
  if (driver_major < 12) return driver + ", and Stint needs 12 or later";

  const FoundLibrary search = SearchForLibrary("STINT_CUPTI_LIBRARY", Candidates(driver_major));
  void* const library = search.handle;
  if (library == nullptr) {
    if (search.is_users_choice)
      return "STINT_CUPTI_LIBRARY cannot be loaded: " + search.first_error;
    return driver + ", and no libcupti.so." + std::to_string(std::min(driver_major, kBuiltFor)) +
           " was found. Put it on the library path, or name it in STINT_CUPTI_LIBRARY";
  }
  const bool is_13 = dlsym(library, "cuptiSubscribe_v2") != nullptr;
  if (search.is_users_choice && is_13 && driver_major < 13) {
    return driver + ", and the CUPTI that STINT_CUPTI_LIBRARY names needs 13";
  }
  std::string error;
  const auto find = [&](auto& function, const char* name) {
    function = reinterpret_cast<std::remove_reference_t<decltype(function)>>(dlsym(library, name));
    if (function == nullptr) error = std::string("this CUPTI has no ") + name;
  };
  find(enable_and_dump, "cuptiActivityEnableAndDump");
  find(report_every_query, "cuptiActivityEnableAllSyncRecords");
  find(enable_runtime_call, "cuptiActivityEnableRuntimeApi");
  find(enable_driver_call, "cuptiActivityEnableDriverApi");
  error.clear();
  decltype(&cuptiGetVersion) get_version = nullptr;
  find(result_string, "cuptiGetResultString");
  find(subscribe, "cuptiSubscribe");
  find(unsubscribe, "cuptiUnsubscribe");
  find(enable_callback, "cuptiEnableCallback");
  find(enable_domain, "cuptiEnableDomain");
  find(callback_name, "cuptiGetCallbackName");
  find(graph_node_id, "cuptiGetGraphNodeId");
  find(thread_id_type, "cuptiGetThreadIdType");
  find(set_thread_id_type, "cuptiSetThreadIdType");
  find(timestamp, "cuptiGetTimestamp");
  find(register_buffers, "cuptiActivityRegisterCallbacks");
  find(enable, "cuptiActivityEnable");
  find(disable, "cuptiActivityDisable");
  find(flush_all, "cuptiActivityFlushAll");
  find(next_record, "cuptiActivityGetNextRecord");
  find(take_dropped, "cuptiActivityGetNumDroppedRecords");
  find(finalize, "cuptiFinalize");
  find(get_version, "cuptiGetVersion");
  if (!error.empty()) return error;

  // CUPTI's header lists 19 for CUDA 12.0, but until 12.2 the library still gives 11.8's number.
  constexpr uint32_t kCupti12_0 = 18;
  uint32_t found = 0;
  if (get_version(&found) != CUPTI_SUCCESS || found < kCupti12_0) {
    return "this CUPTI is older than CUDA 12";
  }
  version = found;
  return {};
}

std::string CuptiApi::Explain(const char* call, CUptiResult result) const {
  const char* name = "an unknown error";
  result_string(result, &name);
  std::string fact = std::string(call) + " gave " + name;
  if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
    return std::string("another tool holds CUPTI, ") +
           (HasPyTorch() ? "most likely PyTorch's profiler, which may keep it once it has run ("
                         : "such as Nsight or cuda-gdb (") +
           fact + ")";
  }
  if (result == CUPTI_ERROR_NOT_INITIALIZED) {
    return "there is no GPU, or its driver is older than this CUPTI. STINT_CUPTI_LIBRARY can name "
           "another (" +
           fact + ")";
  }
  return fact;
}

bool CuptiApi::IsCudaInitialised() const {
  CUcontext context = nullptr;
  return current_context(&context) != CUDA_ERROR_NOT_INITIALIZED;
}

}  // namespace stint::cuda
