# Joins the HTML report's files into one string in the command.

# The scripts share one scope, in this order.
set(styles theme.css layout.css table.css flame.css charts.css)
set(scripts data.js format.js dom.js state.js tooltip.js table.js histogram.js details.js
            flame_tree.js flame.js time_chart.js lanes.js header.js scopes.js devices.js
            readings.js main.js)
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
