# Flags for this project's own code. Included after the dependencies, which must not get them.
add_compile_options(-Wall -Wextra -Wconversion)
# Designated initializers leave out the fields that have defaults on purpose.
add_compile_options(-Wno-missing-field-initializers)
if(LAUNCHBENCH_WERROR)
  add_compile_options(-Werror)
endif()
if(LAUNCHBENCH_SANITIZE)
  add_compile_options(-fsanitize=${LAUNCHBENCH_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${LAUNCHBENCH_SANITIZE})
endif()
