import { Cart, SaleCart } from "./cart.ts";
import { report } from "./report.ts";

const carts = [new Cart(), new SaleCart()];
for (const cart of carts) cart.lines.push({ price: 5, quantity: 2 });

console.log("first:", carts[0].total(), "total:", report(carts).total);
