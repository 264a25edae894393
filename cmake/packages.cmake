# serac_bundler(VARIABLE LIBRARIES LICENCES ARGUMENT...): a command of tools/bundle.py.
function(serac_bundler variable libraries licences)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  cmake_path(GET ORC_LIBRARY PARENT_PATH folder)
  set(${variable} ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}/tools/bundle.py
    --environment ${folder}/.. --libraries ${libraries} --licences ${licences} ${ARGN} PARENT_SCOPE)
endfunction()

# serac_bundle(LIBRARIES LICENCES ARGUMENT...): runs that in the prefix, at install.
function(serac_bundle libraries licences)
  serac_bundler(command ${ARGV})
  list(JOIN command "]] [[" command)
  install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION ${licences}/serac)
  install(CODE "execute_process(COMMAND [[${command}]]
    WORKING_DIRECTORY \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}\" COMMAND_ERROR_IS_FATAL ANY)")
endfunction()

# serac_shared(TARGET NAME LIBRARY...): the target as a shared library that brings its own
# dependencies, so that a user of the package needs none of their headers, nor the same compiler.
function(serac_shared target name)
  set(shared serac_shared_${name})
  add_library(${shared} SHARED $<TARGET_OBJECTS:${target}>)
  target_compile_features(${shared} PUBLIC cxx_std_20)
  target_include_directories(${shared} INTERFACE $<INSTALL_INTERFACE:include>)
  target_link_libraries(${shared} PRIVATE serac_dependencies ${ARGN})
  target_link_options(${shared} PRIVATE LINKER:--as-needed,-Bsymbolic-functions,-z,defs)
  if(NOT target STREQUAL serac)
    target_link_libraries(${shared} PUBLIC serac_shared_serac)
  endif()
  set_target_properties(${shared} PROPERTIES OUTPUT_NAME ${target} EXPORT_NAME ${name}
    SOVERSION ${PROJECT_VERSION} LIBRARY_OUTPUT_DIRECTORY shared LINKER_LANGUAGE CXX)
  install(TARGETS ${shared} EXPORT serac DESTINATION lib)
endfunction()

function(serac_install)
  serac_shared(serac serac)
  serac_shared(serac_server server)
  serac_shared(serac_streams streams serac_shared_server ${KAFKA_LIBRARY})
  serac_shared(serac_sql sql serac_duckdb)
  install(TARGETS serac_program DESTINATION bin)
  install(DIRECTORY include/serac DESTINATION include)
  install(EXPORT serac NAMESPACE serac:: FILE serac-config.cmake DESTINATION lib/cmake/serac)
  include(CMakePackageConfigHelpers)
  write_basic_package_version_file(serac-config-version.cmake COMPATIBILITY AnyNewerVersion)
  install(FILES ${PROJECT_BINARY_DIR}/serac-config-version.cmake DESTINATION lib/cmake/serac)
  install(DIRECTORY docs DESTINATION share/doc/serac)
  install(FILES README.md DESTINATION share/doc/serac)

  set(completions bash-completion/completions/serac zsh/site-functions/_serac
    fish/vendor_completions.d/serac.fish)
  foreach(file ${completions})
    string(REGEX MATCH "^[a-z]+" shell ${file})
    cmake_path(GET file PARENT_PATH folder)
    install(DIRECTORY DESTINATION share/${folder})
    install(CODE "execute_process(COMMAND [[$<TARGET_FILE:serac_program>]] completions ${shell}
      OUTPUT_FILE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/share/${file}\" COMMAND_ERROR_IS_FATAL ANY)")
  endforeach()

  # A program that links these shares their C++ library, which may be newer than its own.
  target_link_libraries(serac_shared_serac
    INTERFACE $<INSTALL_INTERFACE:$<INSTALL_PREFIX>/lib/serac/libstdc++.so.6>)
  set(libraries serac serac_server serac_streams serac_sql)
  list(TRANSFORM libraries REPLACE ".+" "lib/lib\\0.so.${PROJECT_VERSION}")
  serac_bundle(lib/serac share/licenses --keep-name libstdc++.so.6 --keep-name libgcc_s.so.1
    bin/serac ${libraries})
endfunction()
