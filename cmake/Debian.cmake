# The Debian packages, which `./dev package` makes of all that `cmake --install` puts in place.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Weft authors <weft@localhost>" CACHE STRING "The maintainer that the Debian package names")
set(CPACK_DEBIAN_UNSPECIFIED_DESCRIPTION "Weft fuses nested array operations and compiles them at run time, to vector code
for all cores or to CUDA or OpenCL. This package has the weft command, the C++
library, its headers and its CMake package.")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/package)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# dpkg-shlibdeps cannot see what is loaded at run time.
set(CPACK_DEBIAN_UNSPECIFIED_PACKAGE_DEPENDS "libzip5 | libzip4")
set(CPACK_DEBIAN_UNSPECIFIED_PACKAGE_SUGGESTS "libopencl1, opencl-icd")

# The module for --distribute is the package weft-mpi, so that weft itself needs no MPI.
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_COMPONENTS_ALL Unspecified)
set(CPACK_DEBIAN_UNSPECIFIED_PACKAGE_NAME weft)
if(TARGET weft_mpi_module)
  list(APPEND CPACK_COMPONENTS_ALL mpi)
  set(CPACK_DEBIAN_MPI_PACKAGE_DEPENDS "weft (= ${PROJECT_VERSION})")
  set(CPACK_DEBIAN_MPI_DESCRIPTION "The module that runs Weft programs over MPI, for weft run --distribute.")
endif()

include(CPack)
