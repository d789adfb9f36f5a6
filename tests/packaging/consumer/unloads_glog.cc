// Loads and unloads a plug-in that brings glog, and then has Stint warn.

#include <dlfcn.h>
#include <stint/pass_profile.h>

int main(int /*argc*/, char** argv) {  // NOLINT(bugprone-exception-escape)
  void* const plugin = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
  if (plugin == nullptr) return 1;
  dlclose(plugin);
  stint::RenderPassProfiles();
  return 0;
}
