# Bundles the viewer and embeds it. All that is downloaded or generated lies in the build folder.
find_program(FOVEA_NPM npm REQUIRED)
find_package(Protobuf REQUIRED)

set(here ${CMAKE_CURRENT_BINARY_DIR})
set(tools ${here}/node_modules/.bin)
set(site ${here}/site)

foreach(file package.json package-lock.json)
  configure_file(${file} ${here}/${file} COPYONLY)
endforeach()
configure_file(index.html ${site}/index.html COPYONLY)

add_custom_command(
  OUTPUT installed.stamp
  COMMAND ${FOVEA_NPM} ci --omit=dev --ignore-scripts --prefer-offline --no-audit --no-fund
          --no-update-notifier
  COMMAND ${CMAKE_COMMAND} -E touch installed.stamp
  DEPENDS ${here}/package.json ${here}/package-lock.json
  COMMENT "Installing the viewer's bundler"
  VERBATIM)

file(GLOB definitions CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/proto/fovea/v1/*.proto)
add_custom_command(
  OUTPUT generated.stamp
  COMMAND ${CMAKE_COMMAND} -E make_directory generated
  COMMAND protobuf::protoc --plugin=${tools}/protoc-gen-es --es_out=generated --es_opt=target=ts
          -I${PROJECT_SOURCE_DIR}/proto ${definitions}
  COMMAND ${CMAKE_COMMAND} -E touch generated.stamp
  DEPENDS installed.stamp ${definitions}
  COMMENT "Generating the viewer's messages"
  VERBATIM)

# An alias is resolved from the working directory, which is how src/ finds what lies here.
file(GLOB_RECURSE scripts CONFIGURE_DEPENDS src/*.ts)
add_custom_command(
  OUTPUT ${site}/app.js
  COMMAND ${tools}/esbuild ${CMAKE_CURRENT_SOURCE_DIR}/src/main.ts --outfile=${site}/app.js
          --bundle --minify --format=esm --target=es2022 --log-level=warning
          --alias:fovea=./generated/fovea --alias:@bufbuild/protobuf=@bufbuild/protobuf
  DEPENDS generated.stamp tsconfig.json ${scripts}
  COMMENT "Bundling the viewer"
  VERBATIM)

file(GLOB styles CONFIGURE_DEPENDS styles/*.css)
add_custom_command(
  OUTPUT ${site}/style.css
  COMMAND ${tools}/esbuild ${CMAKE_CURRENT_SOURCE_DIR}/styles/style.css --outfile=${site}/style.css
          --bundle --minify --log-level=warning
  DEPENDS installed.stamp ${styles}
  COMMENT "Bundling the viewer's styles"
  VERBATIM)

add_library(fovea_web STATIC)
fovea_embed(fovea_web embedded_web_file ${site} ${site}/index.html ${site}/app.js ${site}/style.css)
