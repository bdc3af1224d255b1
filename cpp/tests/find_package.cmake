# Installs culite, builds an example against it as another project would, and runs that.
set(scratch ${BUILD}/find_package)
file(REMOVE_RECURSE ${scratch})
macro(step)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endmacro()

step(${CMAKE_COMMAND} --install ${BUILD} --component culite --prefix ${scratch}/prefix)
step(${CMAKE_COMMAND} -S ${CMAKE_CURRENT_LIST_DIR}/../examples -B ${scratch}/build -G Ninja
     -DCMAKE_PREFIX_PATH=${scratch}/prefix -DCMAKE_CXX_COMPILER=${CXX} -DPython_EXECUTABLE=${PYTHON})
step(${CMAKE_COMMAND} --build ${scratch}/build --target system_info)
step(${CMAKE_COMMAND} -E env --unset=CUDA_VISIBLE_DEVICES LD_LIBRARY_PATH=${BUILD}/null ${scratch}/build/system_info)
