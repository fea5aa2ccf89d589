# For QEMU's mps3-an547 board, with Debian's picolibc and its linker.
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_SYSTEM_PROCESSOR arm)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(CMAKE_C_COMPILER sieve-cc)
set(CMAKE_CXX_COMPILER sieve-cxx)
foreach(language C CXX)
  set(CMAKE_${language}_COMPILER_TARGET thumbv8.1m.main-none-eabihf)
  set(CMAKE_${language}_FLAGS_INIT "-mcpu=cortex-m55 -isystem /usr/lib/picolibc/arm-none-eabi/include")
endforeach()
string(APPEND CMAKE_CXX_FLAGS_INIT " -fno-exceptions")

string(JOIN " " CMAKE_C_LINK_EXECUTABLE
  arm-none-eabi-gcc -march=armv8-m.main+fp.dp -mthumb -mfloat-abi=hard
  --specs=picolibc.specs --oslib=semihost --crt0=semihost -Wl,--no-enum-size-warning,-z,noexecstack
  -Wl,--defsym=__flash=0x1000000,--defsym=__flash_size=0x200000,--defsym=__ram=0x60000000,--defsym=__ram_size=0x100000
  <OBJECTS> <LINK_LIBRARIES> -o <TARGET>)
