# Nothing here knows about Sieve: the toolchain file chooses the compiler.
cmake_minimum_required(VERSION 3.21)
project(blend C CXX)

add_library(kernel STATIC kernel.cpp)
add_executable(blend main.c)
target_link_libraries(blend kernel)
# The kernel needs no C++ library.
set_target_properties(blend PROPERTIES LINKER_LANGUAGE C)
set(CMAKE_CXX_IMPLICIT_LINK_LIBRARIES "")
