/// Declares a struct whose fields each have a default, as in `pub size: u32 = 1`. They make up its
/// `DEFAULT`, which unlike [`Default`] can complete a constant.
#[macro_export]
macro_rules! with_defaults {
    (
        $(#[$about:meta])*
        pub struct $name:ident { $($(#[$doc:meta])* pub $field:ident: $type:ty = $default:expr,)* }
    ) => {
        $(#[$about])*
        pub struct $name { $($(#[$doc])* pub $field: $type,)* }

        impl $name {
            pub const DEFAULT: Self = Self { $($field: $default,)* };
        }
    };
}
