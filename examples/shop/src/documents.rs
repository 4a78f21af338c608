use crate::cart::Cart;

pub fn quote(cart: &Cart) -> String {
    let mut shipping: u32 = 0;
    for line in &cart.lines {
        let grams = line.grams * line.quantity;
        if grams > 2000 {
            shipping += grams / 4;
        } else {
            shipping += 300;
        }
    }
    format!("{} plus {shipping} for shipping", cart.total())
}

pub fn invoice(cart: &Cart, paid: u32) -> String {
    let mut shipping: u32 = 0;
    for line in &cart.lines {
        let grams = line.grams * line.quantity;
        if grams > 2000 {
            shipping += grams / 4;
        } else {
            shipping += 300;
        }
    }
    let due = (cart.total() + shipping).saturating_sub(paid);
    format!("{due} due")
}
