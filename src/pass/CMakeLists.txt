target_sources(stint_runtime PRIVATE
  pass_names.cc
  pass_profile.cc
  pass_registry.cc
  pass_rows.cc
  pass_stacks.cc
  pass_text.cc
  pass_tree.cc
  thread_trees.cc)
