# The toolchain of the sanitizers' builds: Clang, on the headers and libraries that GCC uses.
set(CMAKE_CXX_COMPILER $ENV{SERAC_CLANG}/bin/clang++)

set(gcc $ENV{SERAC_ENV}/bin/g++)
execute_process(COMMAND ${gcc} -print-sysroot
  OUTPUT_VARIABLE sysroot OUTPUT_STRIP_TRAILING_WHITESPACE)
execute_process(COMMAND ${gcc} -print-libgcc-file-name
  OUTPUT_VARIABLE libgcc OUTPUT_STRIP_TRAILING_WHITESPACE)
cmake_path(GET libgcc PARENT_PATH install)

# The libraries' names are mangled as Clang 17 did it. With a constexpr unique_ptr, Clang wants
# types that DuckDB's headers complete only later.
string(JOIN " " CMAKE_CXX_FLAGS_INIT --no-default-config --sysroot=${sysroot}
  --gcc-install-dir=${install} -isystem $ENV{SERAC_ENV}/include
  -fclang-abi-compat=17 -D_GLIBCXX23_CONSTEXPR= -w ${SERAC_SANITIZERS})
foreach(kind EXE SHARED MODULE)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT "-L$ENV{SERAC_ENV}/lib -Wl,-rpath,$ENV{SERAC_ENV}/lib")
endforeach()
