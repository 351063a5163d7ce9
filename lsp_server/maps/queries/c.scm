; C++ uses this file too. Each `(_ ...)` around a declarator is a `*`, a `&` or a `[]`.

((function_definition
  declarator: [
    (function_declarator declarator: (_) @name)
    (_ (function_declarator declarator: (_) @name))
    (_ (_ (function_declarator declarator: (_) @name)))
    (_ (_ (_ (function_declarator declarator: (_) @name))))]
  body: (_)? @body) @function
  (#not-match? @name "^[(][^)]*[*&]")
  (#set! qualified)
  (#set! outside-functions))
((declaration
  declarator: [
    (function_declarator declarator: (_) @name)
    (_ (function_declarator declarator: (_) @name))
    (_ (_ (function_declarator declarator: (_) @name)))]) @function
  (#not-match? @name "^[(]")
  (#set! qualified)
  (#set! outside-functions))

(struct_specifier name: (_) @name body: (_) @body) @struct
(union_specifier name: (_) @name body: (_) @body) @struct
(enum_specifier name: (_) @name body: (_) @body) @enum
(enumerator name: (_) @name @signature) @variant
(type_definition
  type: (_ body: (_)? @body)
  declarator: [
    (type_identifier) @name
    (primitive_type) @name
    (_ declarator: (type_identifier) @name)
    (function_declarator declarator: (_ (_ declarator: (type_identifier) @name)))
    (_ (function_declarator declarator: (_ (_ declarator: (type_identifier) @name))))]) @type

(field_declaration
  declarator: [
    (field_identifier) @name
    (_ (field_identifier) @name)
    (_ (_ (field_identifier) @name))
    (function_declarator declarator: (_ (_ (field_identifier) @name)))]) @field
(declaration
  declarator: (init_declarator
    declarator: [
      (identifier) @name
      (_ declarator: (identifier) @name)
      (_ declarator: (_ declarator: (identifier) @name))]
    value: (_) @body)) @variable
(declaration
  declarator: [
    (identifier) @name
    (pointer_declarator declarator: (identifier) @name)
    (array_declarator declarator: (identifier) @name)]) @variable

((preproc_def name: (_) @name @signature) @macro (#set! outside-functions))
((preproc_function_def name: (_) @name parameters: (_) @signature) @macro (#set! outside-functions))

(preproc_include path: (_) @import)

(comment) @comment
