/* Uses all of <stint/stint.h>. Other languages copy its layouts, so they may never change. */

#include <stint/stint.h>

typedef char scope_size[sizeof(stint_scope) == 16 ? 1 : -1];
typedef char request_size[sizeof(stint_request) == 24 && offsetof(stint_request, id) == 0 ? 1 : -1];
typedef char work_size[sizeof(stint_work) == 48 ? 1 : -1];
typedef char arg_size[sizeof(stint_arg) == 24 && offsetof(stint_arg, value) == 16 ? 1 : -1];

int main(int argc, char** argv) {
  const stint_arg args[] = {stint_bool("marker bool", 1), stint_int("marker int", argc),
                            stint_uint("marker uint", 2), stint_double("marker double", 0.5),
                            stint_text("marker text", argv[0])};
  stint_scope scope = stint_begin_with("marker scope", STINT_TYPE_OPERATOR, 1, args, 5);
  stint_request request = stint_request_begin("marker request", args, 1);
  stint_work work = stint_work_begin(&request.id, 1);
  const stint_counter counter = stint_counter_named("marker counter");

  stint_set_thread_name("marker thread");
  stint_end(stint_begin("marker plain"));
  stint_instant("marker instant", NULL, 0);
  stint_work_end(&work);
  stint_request_add_args(&request, args, 2);
  stint_request_end(&request);
  stint_detach(&scope);
  stint_add_args(&scope, args, 1);
  stint_end(scope);
  stint_counter_add(counter, 1);
  stint_metric_add(stint_metric_named("marker metric", STINT_UNIT_BYTES), 8);
  return stint_is_enabled(1) || stint_counter_value(counter) != 0;
}
