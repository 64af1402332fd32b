//! How two names compare, and which of several a person means.

use onegate_base::{ExactName, LooseName, find_named};

#[test]
fn the_platform_tells_apart_what_a_person_types_alike() {
    let pairs = [
        ("Счет", "СЧЕТ", true, true),
        ("Счёт", "СЧЁТ", true, true),
        ("Счет", "Счёт", false, true),
        ("Новый", "Новыи\u{306}", false, true),
        ("Счёт", "Сче\u{308}т", false, true),
        ("Ціна", "ЦІНА", true, true),
        ("Item", "ITEM", true, true),
        ("Код", "Кoд", false, false),
    ];
    for (left, right, exact, loose) in pairs {
        assert_eq!((ExactName::same(left, right), LooseName::same(left, right)), (exact, loose), "{left}, {right}");
        assert_eq!(ExactName::new(left) == ExactName::new(right), exact, "{left}, {right}");
    }
}

#[test]
fn the_closest_spelling_wins() {
    let found = |names: [&'static str; 2], wanted| find_named(names, wanted, |name| name);
    assert_eq!(found(["Счет", "Счёт"], "счёт"), Some("Счёт"));
    assert_eq!(found(["Счёт", "Счет"], "СЧЕТ"), Some("Счет"));
    assert_eq!(found(["Сумма", "Счёт"], "счет"), Some("Счёт"));
    assert_eq!(found(["Сумма", "Счёт"], "Цена"), None);
}
