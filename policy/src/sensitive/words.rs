//! Names as lists of words, and the phrases that are looked for in them.

use std::sync::OnceLock;

use onegate_base::LooseName;

/// The words of a name or a heading, in lower case. `Дор_ИННПлательщика2` is `дор`, `инн` and `плательщика`.
#[derive(Debug, Default)]
pub(super) struct Words(Vec<String>);

/// Phrases with spaces between them. `_` joins words that follow one another, and `*` stands for any ending.
pub(super) struct Phrases {
    text: &'static str,
    split: OnceLock<Vec<Vec<&'static str>>>,
}

impl Phrases {
    pub const fn new(text: &'static str) -> Self {
        Self { text, split: OnceLock::new() }
    }

    /// The lengths of the phrases with which `words` begin.
    fn at_start(&self, words: &[String]) -> impl Iterator<Item = usize> {
        let phrases =
            self.split.get_or_init(|| self.text.split_whitespace().map(|it| it.split('_').collect()).collect());
        let fits = |(wanted, word): (&&str, &String)| match wanted.strip_suffix('*') {
            Some(stem) => word.starts_with(stem),
            None => word == wanted,
        };
        phrases.iter().filter(move |it| it.len() <= words.len() && it.iter().zip(words).all(fits)).map(Vec::len)
    }
}

impl Words {
    pub fn of(name: &str) -> Self {
        let letters: Vec<char> = name.chars().collect();
        let is_lower = |index: Option<usize>| index.and_then(|it| letters.get(it)).is_some_and(|it| it.is_lowercase());
        let mut spaced = String::new();
        for (index, letter) in letters.iter().enumerate() {
            let starts_word = letter.is_uppercase() && (is_lower(index.checked_sub(1)) || is_lower(Some(index + 1)));
            let changes_alphabet = index > 0 && letters[index - 1].is_ascii() != letter.is_ascii();
            if starts_word || (changes_alphabet && letter.is_uppercase()) {
                spaced.push(' ');
            }
            spaced.push(*letter);
        }
        let lowered = LooseName::new(&spaced);
        let words = lowered.split(|letter: char| !letter.is_alphabetic()).filter(|word| !word.is_empty());
        // The standard library keeps an outdated field, with its values, under this prefix.
        Self(words.skip_while(|word| matches!(*word, "удалить" | "delete")).map(str::to_owned).collect())
    }

    pub fn has(&self, phrases: &Phrases) -> bool {
        (0..self.0.len()).any(|from| phrases.at_start(&self.0[from..]).next().is_some())
    }

    pub fn starts_with(&self, phrases: &Phrases) -> bool {
        phrases.at_start(&self.0).next().is_some()
    }

    pub fn ends_with(&self, phrases: &Phrases) -> bool {
        (0..self.0.len()).any(|from| phrases.at_start(&self.0[from..]).any(|length| from + length == self.0.len()))
    }

    pub fn is(&self, phrases: &Phrases) -> bool {
        phrases.at_start(&self.0).any(|length| length == self.0.len())
    }

    /// The words that are in none of the lists, which hold single words.
    pub fn besides<'a>(&'a self, lists: &'a [&Phrases]) -> impl Iterator<Item = &'a String> {
        let is_listed = |word| lists.iter().any(|list| list.at_start(std::slice::from_ref(word)).next().is_some());
        self.0.iter().filter(move |word| !is_listed(word))
    }

    /// Whether the letters hold any of `parts`, wherever the words end.
    pub fn has_letters(&self, parts: &[&str], unless_in: &[&str]) -> bool {
        let letters = unless_in.iter().fold(self.0.concat(), |letters, other| letters.replace(other, " "));
        parts.iter().any(|part| letters.contains(part))
    }
}
