package summary

// Kind is what a name declares.
type Kind uint8

// The kinds. Method, Constructor and Field are members of a class, static or not; Class covers struct and union.
const (
	Namespace Kind = iota + 1
	Class
	Enum
	Enumerator
	Alias
	Concept
	Function
	Method
	Constructor
	Variable
	Field
	Local
	Parameter
	TypeParameter
	ValueParameter
	Macro
	Label
	// Using, UsingNamespace and NamespaceAlias lead to other names, and Unnamed declares none.
	Using
	UsingNamespace
	NamespaceAlias
	Unnamed
)

// IsFunction reports whether the kind can be called.
func (k Kind) IsFunction() bool { return k == Function || k == Method || k == Constructor }

// IsType reports whether the kind names a type.
func (k Kind) IsType() bool { return k == Class || k == Enum || k == Alias || k == TypeParameter }

// IsObject reports whether the kind names storage.
func (k Kind) IsObject() bool { return k == Variable || k == Field || k == Local || k == Parameter }

// Flags are the specifiers and other facts of one declaration.
type Flags uint32

// The flags. Host, Device and Global are set only where they are written.
const (
	Host Flags = 1 << iota
	Device
	Global
	Shared
	Constant
	Managed
	Static
	Extern
	Constexpr
	Inline
	Virtual
	Friend
	Template
	// Specialization marks a name followed by template arguments.
	Specialization
	// Definition marks a function, class or enum with a body, and a variable that is not extern.
	Definition
	// Scoped marks an enum class.
	Scoped
	Union
	Private
	Protected
	Deprecated
	// Defaulted marks a function that is "= default" or "= delete".
	Defaulted
	// Pack marks a parameter pack, and Binding a name in a structured binding.
	Pack
	Binding
	// Obscured marks a declaration that starts with a macro whose definition is missing, which may hide specifiers.
	Obscured
)

// Has reports whether any of the given flags is set.
func (f Flags) Has(flags Flags) bool { return f&flags != 0 }
