#include "cuda/vendor_library.h"

#include <dlfcn.h>
#include <stint/error.h>

#include "cuda/library_search.h"

namespace stint::cuda {

VendorLibrary::VendorLibrary(const char* title, const char* variable,
                             std::initializer_list<const char*> files)
    : title_(title) {
  const FoundLibrary found = SearchForLibrary(variable, {files.begin(), files.end()});
  library_ = found.handle;
  if (library_ != nullptr) return;
  throw Error(ErrorCode::kUnavailable, title_ + " cannot be loaded (" + found.first_error +
                                           "). Put it on the library path, or name it in " +
                                           variable);
}

void* VendorLibrary::Address(const char* name) const {
  if (void* const address = dlsym(library_, name)) return address;
  throw Error(ErrorCode::kUnavailable, "this " + title_ + " has no " + name);
}

}  // namespace stint::cuda
