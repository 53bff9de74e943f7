# fovea_embed(TARGET FUNCTION BASE FILE...) compiles files into TARGET and defines
#
#   std::optional<std::string_view> fovea::FUNCTION(std::string_view name);
#
# which returns a file's bytes by its path below BASE.
function(fovea_embed target function base)
  set(assembly "")
  set(lookups "")
  set(declarations "")
  set(index 0)
  foreach(file IN LISTS ARGN)
    file(RELATIVE_PATH name ${base} ${file})
    set(symbol fovea_${function}_${index})
    string(APPEND assembly ".global ${symbol}, ${symbol}_end\n"
                           "${symbol}: .incbin \"${file}\"\n${symbol}_end:\n")
    string(APPEND declarations "extern \"C\" const char ${symbol}[], ${symbol}_end[];\n")
    string(APPEND lookups
           "  if (name == \"${name}\") return std::string_view(${symbol}, ${symbol}_end);\n")
    math(EXPR index "${index} + 1")
  endforeach()

  set(stem ${CMAKE_CURRENT_BINARY_DIR}/${function})
  file(CONFIGURE OUTPUT ${stem}_bytes.s CONTENT
       ".section .rodata\n${assembly}.section .note.GNU-stack,\"\",%progbits\n")
  file(CONFIGURE OUTPUT ${stem}.cpp CONTENT "#include <optional>
#include <string_view>
${declarations}namespace fovea {
std::optional<std::string_view> ${function}([[maybe_unused]] std::string_view name) {
${lookups}  return std::nullopt;
}
}
")
  set_source_files_properties(${stem}_bytes.s PROPERTIES OBJECT_DEPENDS "${ARGN}")
  target_sources(${target} PRIVATE ${stem}.cpp ${stem}_bytes.s)
endfunction()
