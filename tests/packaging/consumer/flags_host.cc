// A host that has gflags. It defines two of glog's flags itself, unless it has glog.

#include <gflags/gflags.h>
#include <stint/pass_profile.h>
#include <stint/record_event.h>

#ifdef WITH_GLOG
#include <glog/logging.h>

// Stint warns that there are no passes. A static glog has not been constructed yet.
const std::string kEarly = stint::RenderPassProfiles();
#else
DEFINE_int32(v, 0, "The host's own");
DEFINE_string(log_dir, "", "The host's own");
#endif

int main(int argc, char** argv) {
  gflags::ParseCommandLineFlags(&argc, &argv, true);
#ifdef WITH_GLOG
  google::InitGoogleLogging("host");
#endif
  gflags::SetCommandLineOption("stint_level", "high");  // Stint warns of this.
  for (int i = 0; i < FLAGS_v; ++i) STINT_SCOPE("consumer");
  return FLAGS_log_dir == "logs" ? 0 : 1;
}
