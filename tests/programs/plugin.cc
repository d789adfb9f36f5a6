#include <stint/record_event.h>

extern "C" __attribute__((visibility("default"))) void Record() { STINT_SCOPE(PLUGIN_NAME); }
