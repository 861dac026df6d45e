#pragma once

// What a class must have to be a machine. The first lack is one error from the compiler, and the line above
// it names the type: "[with M = Lock; Kind = Lock::Request]".

#include <concepts>

#include "tacet/machine/detail/step.hpp"

// clang-format off
// NOLINTBEGIN(bugprone-branch-clone): each `if constexpr` keeps the next test from being compiled.

// In a function template that returns bool: unless the condition holds, reports `text` and returns false. It
// guards the next statement, which is not compiled otherwise, so one mistake gives one error.
#define TACET_REQUIRE(condition, text)         \
  if constexpr (!(condition)) {                \
    static_assert(condition, "tacet: " text);  \
    return false;                              \
  } else

#define TACET_TAKES(Type, ...) (requires(M& machine, const Site& site, Type& out) { machine.__VA_ARGS__; })

// Whether a driver can make this call on an M, with its `site` and `out`. A handler that took a copy of `out`
// would lose all that it did.
#define TACET_CAN_CALL(...)                               \
  (TACET_TAKES(typename M::Out, __VA_ARGS__) &&           \
   (!TACET_TAKES(const typename M::Out, __VA_ARGS__) ||   \
    TACET_TAKES(::tacet::detail::ReferenceTo<typename M::Out>, __VA_ARGS__)))

namespace tacet {

template <class M>
class Problem;

namespace detail {

// It can be passed as a reference to T, and not as a T.
template <class T>
struct ReferenceTo {
  operator T&() const;
  operator T() const = delete;
};

template <class... Types>
struct List {};

template <class T>
inline constexpr bool is_variant = false;
template <class... Kinds>
inline constexpr bool is_variant<std::variant<Kinds...>> = true;

// The types that base/detail/wire.hpp encodes a T by, or void if it has no way.
template <class T>
consteval auto parts_of() {
  constexpr auto listed = []<template <class...> class Of, class... Parts>(Of<Parts...>*) {
    return List<std::remove_reference_t<Parts>...>();
  };
  constexpr auto elements = []<std::size_t... I>(std::index_sequence<I...>) {
    return List<std::tuple_element_t<I, T>...>();
  };
  if constexpr (HasFields<T>) return listed(static_cast<decltype(std::declval<T&>().fields())*>(nullptr));
  else if constexpr (wire::EncodesItself<T> || std::is_enum_v<T>) return List<>();
  else if constexpr (std::is_arithmetic_v<T> && sizeof(T) <= 8) return List<>();
  else if constexpr (std::is_bounded_array_v<T>) return List<std::remove_extent_t<T>>();
  else if constexpr (MapLike<T>) return List<typename T::key_type, typename T::mapped_type>();
  else if constexpr (Container<T> || ContainerAdaptor<T> ||
                     (Optional<T> && requires { typename T::value_type; }))
    return List<typename T::value_type>();
  else if constexpr (TupleLike<T>) return elements(std::make_index_sequence<std::tuple_size_v<T>>());
  else if constexpr (Variant<T>) return listed(static_cast<T*>(nullptr));
  else if constexpr (BitsetLike<T> || DurationLike<T> || std::is_empty_v<T>) return List<>();
}

// Pointers, plain or smart, and views such as std::span and std::string_view.
template <class T>
concept PointsElsewhere = !HasFields<T> && !wire::EncodesItself<T> &&
                          (std::is_pointer_v<T> || requires(T& pointer) { pointer.get() == nullptr; } ||
                           (Container<T> && !ArrayLike<T> && std::is_trivially_copyable_v<T> &&
                            !requires(T& items) { items.clear(); }));

// Decoding makes the items of these anew.
template <class T>
concept MakesItems =
    !HasFields<T> && !ArrayLike<T> && (Container<T> || ContainerAdaptor<T> || Optional<T> || Variant<T>);

template <class Type, class... Within>
consteval bool can_encode();

template <class Owner, class... Within>
consteval bool can_encode_each(List<> /*parts*/) { return true; }
template <class Owner, class... Within, class Type, class... Rest>
consteval bool can_encode_each(List<Type, Rest...> /*parts*/) {
  TACET_REQUIRE(!MakesItems<Owner> || requires { Type{}; },
                "a message, or an item in a container, needs a default constructor")
  if constexpr (!can_encode<Type, Owner, Within...>()) return false;
  else return can_encode_each<Owner, Within...>(List<Rest...>());
}

// `Within` is the path to it, from the inside out.
template <class Type, class... Within>
consteval bool can_encode() {
  if constexpr ((std::is_same_v<Type, Within> || ...)) return true;
  else TACET_REQUIRE(!std::is_const_v<Type>, "a member in TACET_FIELDS cannot be const")
  TACET_REQUIRE(!PointsElsewhere<Type>,
                "a pointer or a view cannot be encoded: keep the value itself, such as a std::string")
  TACET_REQUIRE(!std::is_void_v<decltype(parts_of<Type>())>,
                "this type cannot be encoded: a struct or message lists its members with a public TACET_FIELDS")
  return can_encode_each<Type, Within...>(parts_of<Type>());
}

consteval bool is_one_word(std::string_view name) {
  return !name.empty() && name.find_first_of(" \t\n=#") == std::string_view::npos;
}

template <class Kind, class Other>
concept SameName = HasKind<Other> && std::string_view(Kind::kind) == std::string_view(Other::kind);

template <class Kind, class... Others>
consteval bool is_named() {
  TACET_REQUIRE(HasKind<Kind>, "each message and input has a public `static constexpr std::string_view kind`")
  TACET_REQUIRE(is_one_word(Kind::kind), "a `kind` is one word, such as `request` or `wake-up`")
  TACET_REQUIRE(!(SameName<Kind, Others> || ...), "two kinds have one name: give each its own `kind`")
  return true;
}

template <class M>
consteval bool handles_messages(List<> /*kinds*/) { return true; }
template <class M, class Kind, class... Rest>
consteval bool handles_messages(List<Kind, Rest...> /*kinds*/) {
  if constexpr (!is_named<Kind, Rest...>()) return false;
  else TACET_REQUIRE(Basic<Kind> || TACET_CAN_CALL(on(site, NodeId{}, std::declval<const Kind&>(), out)),
                     "each kind of message needs a public `void on(const Site&, NodeId from, Kind, Out&)`")
  return handles_messages<M>(List<Rest...>());
}

template <class M>
consteval bool handles_inputs(List<> /*kinds*/) { return true; }
template <class M, class Kind, class... Rest>
consteval bool handles_inputs(List<Kind, Rest...> /*kinds*/) {
  if constexpr (!is_named<Kind, Rest...>()) return false;
  else TACET_REQUIRE(HasFields<Kind> || std::is_empty_v<Kind>,
                     "an input lists its members with a public TACET_FIELDS")
  TACET_REQUIRE(TACET_CAN_CALL(on(site, std::declval<const Kind&>(), out)),
                "each kind of input needs a public `void on(const Site&, Kind, Out&)`")
  return handles_inputs<M>(List<Rest...>());
}

template <class M>
concept HasOwnProblem = std::same_as<ContractOf<M>, OwnContract<M>>;

// In a class derived from both M and this, a name is ambiguous if M has it too: private, overloaded or not.
struct OptionalHandlers {
  int on_start, on_timer, on_restart, on_stored, link_up, link_down, control_lost;
};
template <class M>
struct BesideOptionalHandlers : std::conditional_t<std::is_final_v<M>, List<>, M>, OptionalHandlers {};

// A lock or a detector may use these names for private helpers.
#define TACET_LACKS(name) \
  (!requires { &M::name; } && (!HasOwnProblem<M> || requires { &BesideOptionalHandlers<M>::name; }))

// A handler that a driver cannot call would be passed over in silence.
template <class M>
consteval bool optional_handlers_fit() {
  TACET_REQUIRE(TACET_CAN_CALL(on_start(site, out)) || TACET_LACKS(on_start),
                "on_start must be a public `void on_start(const Site&, Out&)`")
  TACET_REQUIRE(TACET_CAN_CALL(on_timer(site, out)) || TACET_CAN_CALL(on_timer(site, TimerId{}, out)) ||
                    TACET_LACKS(on_timer),
                "on_timer must be a public `void on_timer(const Site&, [TimerId,] Out&)`")
  TACET_REQUIRE(TACET_CAN_CALL(on_restart(site, std::optional<typename M::Out::Stored>(), out)) ||
                    (TACET_LACKS(on_restart) && std::same_as<typename M::Out::Stored, NothingStored>),
                "a machine that stores state or restarts has a public "
                "`void on_restart(const Site&, const std::optional<Stored>&, Out&)`")
  TACET_REQUIRE(TACET_CAN_CALL(on_stored(site, out)) || TACET_LACKS(on_stored),
                "on_stored must be a public `void on_stored(const Site&, Out&)`")
  TACET_REQUIRE((TACET_CAN_CALL(link_up(site, NodeId{}, out)) &&
                 TACET_CAN_CALL(link_down(site, NodeId{}, out))) ||
                    (TACET_LACKS(link_up) && TACET_LACKS(link_down)),
                "link_up and link_down come together, each a public `void (const Site&, NodeId peer, Out&)`")
  TACET_REQUIRE(TACET_CAN_CALL(control_lost(site, NodeId{}, out)) || TACET_LACKS(control_lost),
                "control_lost must be a public `void control_lost(const Site&, NodeId to, Out&)`")
  return true;
}

#undef TACET_LACKS

// A contract states what it asks for in `template <class M> static consteval bool admits()`.
template <class M>
consteval bool meets_contract() {
  if constexpr (requires { ContractOf<M>::template admits<M>(); }) return ContractOf<M>::template admits<M>();
  else if constexpr (!HasOwnProblem<M> || !requires { typename M::Input; }) return true;
  else TACET_REQUIRE(is_variant<typename M::Input>, "Input must be a std::variant, even of one kind")
  return handles_inputs<M>(parts_of<typename M::Input>());
}

template <class M>
inline constexpr bool has_out = requires {
  requires std::derived_from<typename M::Out, Out<typename M::Message, typename M::Out::Stored>>;
};

// If this is false, the compiler has been told why, and the caller must instantiate nothing more.
template <class M>
consteval bool is_machine() {
  TACET_REQUIRE(HasFields<M>, "a machine lists the members that change with TACET_FIELDS, in public")
  TACET_REQUIRE(requires { requires is_variant<typename M::Message>; },
                "a machine has a public `using Message = std::variant<...>`, even of one kind")
  TACET_REQUIRE(has_out<M>, "a machine has a public `using Out = tacet::Out<Message>`, or its contract's Out")
  TACET_REQUIRE(requires { std::span<const Algorithm<M>>(M::variants()); },
                "a machine has a public `static std::span<const Algorithm<M>> variants()`")
  if constexpr (!can_encode<M>()) return false;
  else TACET_REQUIRE(std::copyable<M>, "a machine must be copyable, so it has no const or reference member")
  if constexpr (!handles_messages<M>(parts_of<typename M::Message>())) return false;
  else if constexpr (!can_encode<typename M::Message, M>()) return false;
  else if constexpr (!can_encode<typename M::Out::Stored>()) return false;
  else if constexpr (!meets_contract<M>()) return false;
  else return optional_handlers_fit<M>();
}

// The same for a machine that is given to lab_main.
template <class M>
consteval bool is_lab_machine() {
  if constexpr (!is_machine<M>()) return false;
  else TACET_REQUIRE(!HasOwnProblem<M> || requires(Problem<M>& problem) { M::define(problem); },
                     "a machine with a plain tacet::Out has a public `static void define(tacet::Problem<M>&)`")
  return true;
}

}  // namespace detail
}  // namespace tacet

// NOLINTEND(bugprone-branch-clone)
// clang-format on
