//! The words of the language in Russian and English.

/// Declares an enum whose variants are spelled in upper case, Russian first.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $russian:literal $(| $other:literal)*,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name { $($variant,)* }

        #[allow(dead_code, reason = "not every set of words needs every helper")]
        impl $name {
            pub(crate) const SPELLINGS: &[&str] = &[$($russian, $($other,)*)*];

            pub(crate) fn parse(word: &str) -> Option<Self> {
                use onegate_base::ExactName;
                static BY_NAME: std::sync::LazyLock<foldhash::HashMap<ExactName, $name>> = std::sync::LazyLock::new(|| {
                    let spellings = [$(($russian, $name::$variant), $(($other, $name::$variant),)*)*];
                    spellings.into_iter().map(|(spelling, word)| (ExactName::new(spelling), word)).collect()
                });
                BY_NAME.get(&ExactName::new(word)).copied()
            }

            pub(crate) fn russian(self) -> &'static str {
                match self { $(Self::$variant => $russian,)* }
            }
        }
    };
}
pub(crate) use words;

words! {
    Keyword {
        Add = "ДОБАВИТЬ" | "ADD",
        All = "ВСЕ" | "ALL",
        Allowed = "РАЗРЕШЕННЫЕ" | "ALLOWED",
        And = "И" | "AND",
        As = "КАК" | "AS",
        Asc = "ВОЗР" | "ASC",
        AutoOrder = "АВТОУПОРЯДОЧИВАНИЕ" | "AUTOORDER",
        Between = "МЕЖДУ" | "BETWEEN",
        By = "ПО" | "BY" | "ON",
        Case = "ВЫБОР" | "CASE",
        Cast = "ВЫРАЗИТЬ" | "CAST",
        Desc = "УБЫВ" | "DESC",
        Distinct = "РАЗЛИЧНЫЕ" | "DISTINCT",
        Drop = "УНИЧТОЖИТЬ" | "DROP",
        Else = "ИНАЧЕ" | "ELSE",
        EmptyTable = "ПУСТАЯТАБЛИЦА" | "EMPTYTABLE",
        End = "КОНЕЦ" | "END",
        Escape = "СПЕЦСИМВОЛ" | "ESCAPE",
        False = "ЛОЖЬ" | "FALSE",
        For = "ДЛЯ" | "FOR",
        From = "ИЗ" | "FROM",
        Full = "ПОЛНОЕ" | "FULL",
        Group = "СГРУППИРОВАТЬ" | "GROUP",
        Grouping = "ГРУППИРУЮЩИМ" | "GROUPING",
        Having = "ИМЕЮЩИЕ" | "HAVING",
        Hierarchy = "ИЕРАРХИЯ" | "ИЕРАРХИИ" | "HIERARCHY",
        In = "В" | "IN",
        Index = "ИНДЕКСИРОВАТЬ" | "INDEX",
        Inner = "ВНУТРЕННЕЕ" | "INNER",
        Into = "ПОМЕСТИТЬ" | "INTO",
        Is = "ЕСТЬ" | "IS",
        Join = "СОЕДИНЕНИЕ" | "JOIN",
        Left = "ЛЕВОЕ" | "LEFT",
        Like = "ПОДОБНО" | "LIKE",
        Not = "НЕ" | "NOT",
        Null = "NULL",
        Of = "OF",
        Only = "ТОЛЬКО" | "ONLY",
        Or = "ИЛИ" | "OR",
        Order = "УПОРЯДОЧИТЬ" | "ORDER",
        Outer = "ВНЕШНЕЕ" | "OUTER",
        Overall = "ОБЩИЕ" | "OVERALL",
        Periods = "ПЕРИОДАМИ" | "PERIODS",
        Refs = "ССЫЛКА" | "REFS",
        Right = "ПРАВОЕ" | "RIGHT",
        Select = "ВЫБРАТЬ" | "SELECT",
        Sets = "НАБОРАМ" | "SETS",
        Then = "ТОГДА" | "THEN",
        Top = "ПЕРВЫЕ" | "TOP",
        Totals = "ИТОГИ" | "TOTALS",
        True = "ИСТИНА" | "TRUE",
        Undefined = "НЕОПРЕДЕЛЕНО" | "UNDEFINED",
        Union = "ОБЪЕДИНИТЬ" | "UNION",
        Unique = "УНИКАЛЬНО" | "UNIQUE",
        Update = "ИЗМЕНЕНИЯ" | "UPDATE",
        When = "КОГДА" | "WHEN",
        Where = "ГДЕ" | "WHERE",
    }
}

impl Keyword {
    /// Whether the word can never start an expression or a table name.
    pub(crate) fn is_reserved(self) -> bool {
        use Keyword::*;
        matches!(
            self,
            And | As | By | Else | From | Having | In | Into | Join | Or | Select | Then | Union | When | Where
        )
    }

    /// Whether the word can be an alias that has no КАК before it.
    pub(crate) fn can_be_bare_alias(self) -> bool {
        use Keyword::*;
        matches!(self, All | Allowed | Grouping | Of | Overall | Refs | Sets | Top | Unique | Update)
    }
}

words! {
    /// A unit of time.
    Unit {
        Second = "СЕКУНДА" | "SECOND",
        Minute = "МИНУТА" | "MINUTE",
        Hour = "ЧАС" | "HOUR",
        Day = "ДЕНЬ" | "DAY",
        Week = "НЕДЕЛЯ" | "WEEK",
        TenDays = "ДЕКАДА" | "TENDAYS",
        Month = "МЕСЯЦ" | "MONTH",
        Quarter = "КВАРТАЛ" | "QUARTER",
        HalfYear = "ПОЛУГОДИЕ" | "HALFYEAR",
        Year = "ГОД" | "YEAR",
    }
}

words! {
    Primitive {
        Boolean = "БУЛЕВО" | "BOOLEAN",
        Number = "ЧИСЛО" | "NUMBER",
        String = "СТРОКА" | "STRING",
        Date = "ДАТА" | "DATE",
    }
}

words! {
    Function {
        Sum = "СУММА" | "SUM",
        Count = "КОЛИЧЕСТВО" | "COUNT",
        Min = "МИНИМУМ" | "MIN",
        Max = "МАКСИМУМ" | "MAX",
        Avg = "СРЕДНЕЕ" | "AVG",
        GroupedBy = "СГРУППИРОВАНОПО" | "GROUPEDBY",
        DateTime = "ДАТАВРЕМЯ" | "DATETIME",
        Value = "ЗНАЧЕНИЕ" | "VALUE",
        Type = "ТИП" | "TYPE",
        BeginOfPeriod = "НАЧАЛОПЕРИОДА" | "BEGINOFPERIOD",
        EndOfPeriod = "КОНЕЦПЕРИОДА" | "ENDOFPERIOD",
        DateAdd = "ДОБАВИТЬКДАТЕ" | "DATEADD",
        DateDiff = "РАЗНОСТЬДАТ" | "DATEDIFF",
        Year = "ГОД" | "YEAR",
        Quarter = "КВАРТАЛ" | "QUARTER",
        Month = "МЕСЯЦ" | "MONTH",
        DayOfYear = "ДЕНЬГОДА" | "DAYOFYEAR",
        Day = "ДЕНЬ" | "DAY",
        Week = "НЕДЕЛЯ" | "WEEK",
        WeekDay = "ДЕНЬНЕДЕЛИ" | "WEEKDAY",
        Hour = "ЧАС" | "HOUR",
        Minute = "МИНУТА" | "MINUTE",
        Second = "СЕКУНДА" | "SECOND",
        Substring = "ПОДСТРОКА" | "SUBSTRING",
        StringLength = "ДЛИНАСТРОКИ" | "STRINGLENGTH",
        TrimLeft = "СОКРЛ" | "TRIML",
        TrimRight = "СОКРП" | "TRIMR",
        TrimAll = "СОКРЛП" | "TRIMALL",
        Left = "ЛЕВ" | "LEFT",
        Right = "ПРАВ" | "RIGHT",
        Upper = "ВРЕГ" | "UPPER",
        Lower = "НРЕГ" | "LOWER",
        Find = "СТРНАЙТИ" | "STRFIND",
        Replace = "СТРЗАМЕНИТЬ" | "STRREPLACE",
        String = "СТРОКА" | "STRING",
        Round = "ОКР" | "ROUND",
        Int = "ЦЕЛ" | "INT",
        Acos = "ACOS",
        Asin = "ASIN",
        Atan = "ATAN",
        Cos = "COS",
        Sin = "SIN",
        Tan = "TAN",
        Exp = "EXP",
        Log = "LOG",
        Log10 = "LOG10",
        Pow = "POW",
        Sqrt = "SQRT",
        IsNull = "ЕСТЬNULL" | "ISNULL",
        ValueType = "ТИПЗНАЧЕНИЯ" | "VALUETYPE",
        Presentation = "ПРЕДСТАВЛЕНИЕ" | "PRESENTATION",
        RefPresentation = "ПРЕДСТАВЛЕНИЕССЫЛКИ" | "REFPRESENTATION",
        Uuid = "УНИКАЛЬНЫЙИДЕНТИФИКАТОР" | "UUID",
        AutoNumber = "АВТОНОМЕРЗАПИСИ" | "RECORDAUTONUMBER",
        StoredDataSize = "РАЗМЕРХРАНИМЫХДАННЫХ" | "STOREDDATASIZE",
    }
}

impl Function {
    pub(crate) fn is_aggregate(self) -> bool {
        matches!(self, Self::Sum | Self::Count | Self::Min | Self::Max | Self::Avg)
    }

    /// The least and the greatest number of arguments.
    pub(crate) fn arity(self) -> (usize, usize) {
        use Function::*;
        match self {
            AutoNumber => (0, 0),
            Round => (1, 2),
            BeginOfPeriod | EndOfPeriod | Left | Right | Find | Pow | IsNull => (2, 2),
            DateAdd | DateDiff | Substring | Replace => (3, 3),
            DateTime => (3, 6),
            StoredDataSize => (1, usize::MAX),
            _ => (1, 1),
        }
    }
}
