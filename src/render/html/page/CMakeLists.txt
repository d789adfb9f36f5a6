# Joins the HTML report's files into one string in the command.

# The scripts share one scope, in this order.
set(styles base/theme.css base/layout.css base/table.css charts/charts.css flame/flame.css
           sections/findings.css sections/steps.css timeline/timeline.css)
set(scripts
  base/format.js base/data.js base/dom.js base/state.js base/tooltip.js base/columns.js base/table.js
  charts/bar_plot.js charts/histogram.js charts/time_chart.js charts/lanes.js
  flame/flame_tree.js flame/flame.js flame/sampled_functions.js flame/host_graph.js
  flame/gpu_graph.js
  timeline/excerpt.js timeline/scene.js timeline/palette.js timeline/painter.js timeline/gestures.js
  timeline/search.js timeline/call_details.js timeline/moments.js timeline/timeline.js
  sections/header.js sections/findings.js sections/unfinished.js sections/details.js
  sections/scopes.js sections/devices.js sections/readings.js sections/plain_tables.js
  sections/ranks.js sections/steps.js
  diff/diff_graph.js diff/changes.js diff/verdicts.js
  main.js)
list(TRANSFORM styles PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")
list(TRANSFORM scripts PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")
set(embed "${PROJECT_SOURCE_DIR}/cmake/EmbedPage.cmake")
add_custom_command(OUTPUT html_page.cc
  COMMAND "${CMAKE_COMMAND}" "-DPAGE=${CMAKE_CURRENT_SOURCE_DIR}/page.html" "-DSTYLES=${styles}"
          "-DSCRIPTS=${scripts}" -DOUTPUT=html_page.cc -P "${embed}"
  DEPENDS page.html ${styles} ${scripts} "${embed}"
  VERBATIM)
add_library(stint_page STATIC html_page.cc)
target_include_directories(stint_page PRIVATE "${PROJECT_SOURCE_DIR}/src")
set_target_properties(stint_page PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
