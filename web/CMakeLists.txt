set(site ${CMAKE_CURRENT_BINARY_DIR}/site)
configure_file(index.html ${site}/index.html COPYONLY)
configure_file(style.css ${site}/style.css COPYONLY)
configure_file(src/main.ts ${site}/app.js COPYONLY)

add_library(fovea_web STATIC)
fovea_embed(fovea_web embedded_web_file ${site} ${site}/index.html ${site}/app.js ${site}/style.css)
